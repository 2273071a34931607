import { BOUNDS } from '@aegis/protocol';
import { AegisClient } from './client.ts';
import { AegisError } from './errors.ts';
import { HttpTransport } from './http-transport.ts';
import { readProfile, type Profile } from './local-profile.ts';
import { Outbox } from './outbox.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_TIMEOUT_MS = BOUNDS.envelopeLifeMs - BOUNDS.clockSkewMs;

export type ConnectOptions = (
  Profile | { agent: string; /** Default: `AEGIS_DIR`, or `.aegis`. */ dir?: string }
) & {
  /** Default `nats`. Either way, attachments and the admission to NATS go over HTTP. */
  transport?: 'nats' | 'http';
  /** How long a call keeps trying while the cell is unreachable or overloaded. Default 30 s. */
  timeoutMs?: number;
};

export async function connect(options: ConnectOptions): Promise<AegisClient> {
  const { timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  if (!Number.isInteger(timeoutMs) || timeoutMs < 1 || timeoutMs > MAX_TIMEOUT_MS) {
    throw new AegisError(
      'invalid_settings',
      `timeoutMs must be a whole number from 1 to ${MAX_TIMEOUT_MS}`,
    );
  }
  const { url, stopUrls, trust, agent, key } =
    'url' in options
      ? options
      : await readProfile(options.dir ?? process.env.AEGIS_DIR ?? '.aegis', options.agent);
  const identity = { cell: trust.cell, agent, key, timeoutMs };
  const http = new HttpTransport(url);
  if (options.transport === 'http')
    return new AegisClient({ identity, trust, stopUrls, http, transport: http });

  const { connectNats } = await import('./nats-transport.ts');
  const nats = await connectNats((nats_user) =>
    new Outbox(identity, http).query({ kind: 'connect', nats_user }),
  );
  return new AegisClient({ identity, trust, stopUrls, http, transport: nats });
}
