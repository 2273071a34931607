import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { Module } from '@nestjs/common';
import { PolicyLens } from './policy-lens.ts';

@Module({
  imports: [
    LedgerModule.forService({
      name: 'lens-policy',
      follows: [],
      unhurried: ['signer-cortex', 'signer-aegis'],
      indexed: false,
    }),
  ],
  providers: [provideDecider(({ cell }) => new PolicyLens(cell))],
})
export class PolicyLensModule {}
