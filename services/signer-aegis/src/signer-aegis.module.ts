import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { Module } from '@nestjs/common';
import { AegisSigner } from './aegis-signer.ts';

@Module({
  imports: [
    LedgerModule.forService({
      name: 'signer-aegis',
      follows: 'all',
      indexed: true,
      anchored: true,
    }),
  ],
  providers: [provideDecider((runtime) => new AegisSigner(runtime))],
})
export class AegisSignerModule {}
