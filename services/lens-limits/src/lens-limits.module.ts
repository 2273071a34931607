import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { Module } from '@nestjs/common';
import { LimitsLens } from './limits-lens.ts';

@Module({
  imports: [
    LedgerModule.forService({
      name: 'lens-limits',
      follows: [],
      unhurried: ['signer-cortex', 'signer-aegis'],
      indexed: false,
    }),
  ],
  providers: [provideDecider(({ cell, parts }) => new LimitsLens(cell, parts.store))],
})
export class LimitsLensModule {}
