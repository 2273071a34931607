import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { LENS_SERVICES } from '@aegis/protocol';
import { Module } from '@nestjs/common';
import { CortexSigner } from './cortex-signer.ts';

@Module({
  imports: [
    LedgerModule.forService({
      name: 'signer-cortex',
      follows: [...LENS_SERVICES, 'quorum'],
      indexed: true,
    }),
  ],
  providers: [provideDecider(({ cell }) => new CortexSigner(cell))],
})
export class CortexSignerModule {}
