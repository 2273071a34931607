import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { Module } from '@nestjs/common';
import { AegisSigner } from './aegis-signer.ts';

@Module({
  imports: [LedgerModule.forService({ name: 'signer-aegis', follows: 'all', indexed: true })],
  providers: [provideDecider(({ cell, parts }) => new AegisSigner(cell, parts.store, parts.key))],
})
export class AegisSignerModule {}
