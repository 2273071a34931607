import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { LENS_SERVICES } from '@aegis/protocol';
import { Module } from '@nestjs/common';
import { AegisSigner } from './aegis-signer.ts';

@Module({
  imports: [
    LedgerModule.forService({
      name: 'signer-aegis',
      follows: 'all',
      unhurried: [...LENS_SERVICES, 'custody'],
      indexed: true,
      anchored: true,
    }),
  ],
  providers: [provideDecider((runtime) => new AegisSigner(runtime))],
})
export class AegisSignerModule {}
