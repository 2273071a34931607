import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { Module } from '@nestjs/common';
import { RiskLens } from './risk-lens.ts';

@Module({
  imports: [
    LedgerModule.forService({
      name: 'lens-risk',
      follows: [],
      unhurried: ['signer-cortex', 'signer-aegis'],
      indexed: false,
    }),
  ],
  providers: [provideDecider(({ cell, parts }) => new RiskLens(cell, parts.store))],
})
export class RiskLensModule {}
