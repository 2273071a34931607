import { Bus, LedgerScanner, Runtime } from '@aegis/ledger';
import { LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { LENS_SERVICES, type SignedRequest } from '@aegis/protocol';
import { Inject, Module, type OnModuleInit } from '@nestjs/common';
import { AegisSigner } from './aegis-signer.ts';
import { AgentBundles } from './agent-bundles.ts';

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
export class AegisSignerModule implements OnModuleInit {
  constructor(
    @Inject(Runtime) private readonly runtime: Runtime,
    @Inject(Bus) private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    const { runtime, bus } = this;
    const bundles = new AgentBundles(runtime, new LedgerScanner(runtime, bus.connection));
    bus.serveCall(runtime, 'agent_bundle', (signed: SignedRequest) => bundles.poll(signed));
  }
}
