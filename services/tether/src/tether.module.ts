import { Bus, Runtime, SettingsFile, type Health } from '@aegis/ledger';
import { DECIDER, LedgerModule } from '@aegis/ledger/nest';
import { callSubject, HEARTBEAT_SUBJECT, type RequestOf } from '@aegis/protocol';
import { Inject, Module, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { answerHeartbeats } from './heartbeats.ts';
import { Watchdog } from './watchdog.ts';

@Module({
  imports: [
    LedgerModule.forService({
      name: 'tether',
      follows: ['custody'],
      unhurried: ['signer-cortex'],
      indexed: false,
      bystander: true,
    }),
  ],
  providers: [
    {
      provide: DECIDER,
      inject: [Runtime, Bus, SettingsFile],
      useFactory: (runtime: Runtime, bus: Bus, settings: SettingsFile) =>
        new Watchdog(runtime, {
          pingNats: () => bus.connection.flush(),
          healthOf: (service) => bus.call<Health>(service, 'health', {}),
          hasSwarm: settings.common.swarm,
        }),
    },
  ],
})
export class TetherModule implements OnModuleInit, OnModuleDestroy {
  constructor(
    @Inject(Runtime) private readonly runtime: Runtime,
    @Inject(Bus) private readonly bus: Bus,
    @Inject(DECIDER) private readonly watchdog: Watchdog,
  ) {}

  onModuleInit(): void {
    const { runtime, bus, watchdog } = this;
    bus.serve(HEARTBEAT_SUBJECT, (bytes) => answerHeartbeats(runtime, watchdog, bytes, 'direct'));
    bus.serve(callSubject('tether', 'heartbeat'), (bytes) =>
      answerHeartbeats(runtime, watchdog, bytes, 'relayed'),
    );
    bus.serveCall(runtime, 'tethers', (query: RequestOf<'tethers'> & { agent?: string }) =>
      watchdog.list(query),
    );
    watchdog.start();
  }

  onModuleDestroy(): void {
    this.watchdog.stop();
  }
}
