import type { Server as HttpServer } from 'node:http';
import { callSubject } from '@aegis/protocol';
import { Server, type CustomTransportStrategy } from '@nestjs/microservices';
import type { Decider } from '../decider.ts';
import { serveOps, stopReply } from '../ops-server.ts';
import { Runtime } from '../runtime.ts';
import { Bus } from '../bus.ts';
import { SettingsFile } from '../settings.ts';
import { DECIDER } from './ledger.module.ts';

/** Hosts the runtime as a Nest transport. Nest starts and stops it, and sees none of its events. */
export class LedgerTransport extends Server implements CustomTransportStrategy {
  /** Options for `createMicroservice` or `connectMicroservice`. */
  static readonly options = {
    inject: [Runtime, DECIDER, Bus, SettingsFile],
    useFactory: (
      ...parts: ConstructorParameters<typeof LedgerTransport>
    ): { strategy: LedgerTransport } => ({
      strategy: new LedgerTransport(...parts),
    }),
  };

  private ops: HttpServer | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly decider: Decider,
    private readonly bus: Bus,
    private readonly settings: SettingsFile,
  ) {
    super();
  }

  listen(done: (error?: unknown) => void): void {
    this.runtime.start(this.decider);
    this.serveCalls();
    serveOps(this.runtime, this.decider, this.settings.common.ops).then((server) => {
      this.ops = server;
      done();
    }, done);
  }

  async close(): Promise<void> {
    this.ops?.close();
    await this.runtime.stop();
    await this.bus.connection.close();
  }

  on(): never {
    throw new Error('the ledger transport emits no events; observe the runtime instead');
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- Nest's signature
  unwrap<T>(): T {
    return this.runtime as T;
  }

  /** What the watchdog and capture may ask of any service. */
  private serveCalls(): void {
    const { runtime, decider, bus } = this;
    const { name } = runtime.service;
    bus.serve(callSubject(name, 'health'), () => Promise.resolve(JSON.stringify(runtime.health())));
    bus.serveCall(runtime, 'next_key', () => runtime.keys.next());
    const takeStop = decider.takeStop?.bind(decider);
    if (takeStop)
      bus.serve(callSubject(name, 'stop'), async (bytes) => stopReply(await takeStop(bytes)));
  }
}
