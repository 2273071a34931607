import type { Server as HttpServer } from 'node:http';
import { Server, type CustomTransportStrategy } from '@nestjs/microservices';
import type { Decider } from '../decider.ts';
import { serveOps } from '../ops-server.ts';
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
    serveOps(this.runtime, this.settings.common.ops).then((server) => {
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
}
