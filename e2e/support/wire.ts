import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connect, jwtAuthenticator, nkeys, type NatsConnection } from '@nats-io/transport-node';
import type { TestCell } from './cell.ts';
import { PlainClient } from './plain-client.ts';

/** For an identity whose key is in the cell's folder. */
export function plainClientOf({ url, trust, paths }: TestCell, agent: string): PlainClient {
  const key = createPrivateKey(readFileSync(paths.keyFile(agent)));
  return new PlainClient({ url, trust, agent, key });
}

/** Joins NATS as docs/http.md says, without the SDK. */
export async function joinNats(client: PlainClient): Promise<NatsConnection> {
  const user = nkeys.createUser();
  const pass = await client.ask({ kind: 'connect', nats_user: user.getPublicKey() });
  return connect({
    servers: pass.servers,
    authenticator: jwtAuthenticator(pass.jwt, user.getSeed()),
    inboxPrefix: pass.inbox_prefix,
  });
}

export async function submitOverNats(
  connection: NatsConnection,
  envelope: string | Uint8Array,
): Promise<unknown> {
  return (await connection.request('aegis.v1.submit', envelope, { timeout: 10_000 })).json();
}
