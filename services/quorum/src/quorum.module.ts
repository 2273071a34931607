import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { LENS_SERVICES } from '@aegis/protocol';
import { Module } from '@nestjs/common';
import { Quorum } from './quorum.ts';

@Module({
  imports: [
    LedgerModule.forService({
      name: 'quorum',
      follows: LENS_SERVICES,
      unhurried: ['signer-cortex', 'signer-aegis'],
      indexed: false,
    }),
  ],
  providers: [provideDecider(({ cell }) => new Quorum(cell))],
})
export class QuorumModule {}
