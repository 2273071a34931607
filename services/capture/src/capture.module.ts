import { Bus, Runtime, SettingsFile } from '@aegis/ledger';
import { DECIDER, LedgerModule } from '@aegis/ledger/nest';
import { LENS_SERVICES, Statements, SUBMIT_SUBJECT } from '@aegis/protocol';
import { Inject, Module, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { AttachmentDesk } from './attachment-desk.ts';
import { AttachmentStore } from './attachment-store.ts';
import { Capture } from './capture.ts';
import { ConsoleController } from './console.controller.ts';
import { CustodyClient } from './custody-client.ts';
import { Door } from './door.ts';
import { EvidenceController } from './evidence.controller.ts';
import { HttpController } from './http.controller.ts';
import { NatsPasses } from './nats-passes.ts';
import { OpenApiController } from './openapi.controller.ts';
import { RefusalFilter } from './refusal.filter.ts';
import { RelayController } from './relay.controller.ts';
import { ReleaseViews } from './release-views.ts';

@Module({
  imports: [LedgerModule.forService({ name: 'capture', follows: LENS_SERVICES, indexed: true })],
  controllers: [
    HttpController,
    ConsoleController,
    EvidenceController,
    RelayController,
    OpenApiController,
  ],
  providers: [
    { provide: APP_FILTER, useClass: RefusalFilter },
    {
      provide: DECIDER,
      inject: [Runtime, SettingsFile],
      useFactory: (runtime: Runtime, settings: SettingsFile) =>
        new Capture(runtime, settings.common.swarm),
    },
    { provide: CustodyClient, inject: [Bus], useFactory: (bus: Bus) => new CustodyClient(bus) },
    {
      provide: AttachmentDesk,
      inject: [Runtime, Bus, DECIDER],
      useFactory: (runtime: Runtime, bus: Bus, { cases }: Capture) =>
        new AttachmentDesk(runtime, new AttachmentStore(bus.connection), cases),
    },
    {
      provide: NatsPasses,
      inject: [SettingsFile],
      useFactory: (settings: SettingsFile) => new NatsPasses(settings),
    },
    {
      provide: Door,
      inject: [Runtime, Bus, DECIDER, CustodyClient, AttachmentDesk, NatsPasses],
      useFactory: (
        runtime: Runtime,
        bus: Bus,
        capture: Capture,
        custody: CustodyClient,
        attachments: AttachmentDesk,
        passes: NatsPasses,
      ) => {
        const views = new ReleaseViews(runtime.cell, capture, custody);
        return new Door({
          runtime,
          cell: runtime.cell,
          bus,
          capture,
          views,
          custody,
          attachments,
          statements: new Statements(runtime.cell, runtime.parts.store),
          passes,
        });
      },
    },
  ],
})
export class CaptureModule implements OnModuleInit, OnModuleDestroy {
  constructor(
    @Inject(Door) private readonly door: Door,
    @Inject(Bus) private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.bus.serve(SUBMIT_SUBJECT, (bytes) => this.door.submit(bytes));
  }

  /** Nest calls this before it closes the transport and the HTTP server. */
  async onModuleDestroy(): Promise<void> {
    await this.door.drain();
  }
}
