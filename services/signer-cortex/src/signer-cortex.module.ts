import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { LENS_SERVICES } from '@aegis/protocol';
import { Module } from '@nestjs/common';
import { CortexSigner } from './cortex-signer.ts';

@Module({
  imports: [
    LedgerModule.forService({
      name: 'signer-cortex',
      follows: [...LENS_SERVICES, 'quorum'],
      unhurried: LENS_SERVICES,
      indexed: 'revisions',
    }),
  ],
  providers: [provideDecider((runtime) => new CortexSigner(runtime))],
})
export class CortexSignerModule {}
