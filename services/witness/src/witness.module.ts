import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { formatCosignerKey } from '@aegis/evidence';
import { createLogger, SettingsError } from '@aegis/ledger';
import { connect } from '@aegis/sdk';
import { Module, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { witnessServer } from './server.ts';
import { readSettings } from './settings.ts';
import { Witness } from './witness.ts';

/** Unlike a cell's services it has no NATS account, and reaches the cell as any auditor does. */
@Module({})
export class WitnessModule implements OnApplicationBootstrap, OnApplicationShutdown {
  private stop: (() => Promise<void>) | undefined;

  async onApplicationBootstrap(): Promise<void> {
    const settings = readSettings(process.argv[2]);
    const log = createLogger('witness');
    const { auditor, ...cell } = settings.cell;
    const client = await connect({ ...cell, agent: auditor, transport: 'http' });
    const witness = new Witness(settings, client, log);
    const server = witnessServer(witness, formatCosignerKey(settings.verifier_key));
    await once(server.listen(settings.listen), 'listening').catch((error: unknown) => {
      throw new SettingsError((error as Error).message);
    });
    const stopping = new AbortController();
    // A failure, such as a full disk, goes unhandled and so ends the process.
    const running = witness.run(stopping.signal);
    this.stop = async (): Promise<void> => {
      stopping.abort();
      server.close();
      await running;
      await client.close();
    };
    const { port } = server.address() as AddressInfo;
    log.info({ port, messages: witness.copy.size }, 'started');
    process.send?.({ port });
  }

  async onApplicationShutdown(): Promise<void> {
    await this.stop?.();
  }
}
