import { fileURLToPath } from 'node:url';
import { startCell, type RunningCell } from '@aegis/cell';
import { configResource, CONFIGURE_ACTION } from '@aegis/protocol';
import {
  connect,
  generateSigningKey,
  readProfile,
  type AegisClient,
  type Profile,
} from '@aegis/sdk';

const DIST_DIR = fileURLToPath(new URL('../../dist', import.meta.url));

/** The default cell, with its starter policy, and agents that joined it through the gate. */
export class Fleet {
  private readonly clients: AegisClient[] = [];

  private constructor(
    readonly dir: string,
    readonly cell: RunningCell,
    readonly admin: AegisClient,
    private readonly profiles: Profile[],
  ) {}

  static async start(dir: string, agents: number): Promise<Fleet> {
    const cell = await startCell(dir, { distDir: DIST_DIR });
    const operator = await readProfile(dir, 'admin');
    const admin = await connect(operator);
    const profiles = Array.from({ length: agents }, (_, index) => ({
      ...operator,
      agent: `agent-${index}`,
      key: generateSigningKey(),
    }));
    await admin.release({
      action: CONFIGURE_ACTION,
      resource: 'aegis/agents',
      changes: profiles.map(({ agent, key }) => ({
        set: configResource('agents', agent),
        document: { keys: [key.publicKey], groups: [] },
      })),
    });
    return new Fleet(dir, cell, admin, profiles);
  }

  /** Gives each agent a client, with a connection of its own, and returns the one for a given worker. */
  async connect(transport: 'nats' | 'http'): Promise<(worker: number) => AegisClient> {
    const clients: AegisClient[] = [];
    for (const profile of this.profiles) clients.push(await connect({ ...profile, transport }));
    this.clients.push(...clients);
    return (worker) => clients[worker % clients.length] as AegisClient;
  }

  async stop(): Promise<void> {
    await Promise.all([this.admin, ...this.clients].map((client) => client.close()));
    await this.cell.stop();
  }
}
