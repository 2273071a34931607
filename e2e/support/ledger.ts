import { join } from 'node:path';
import { openBlock } from '@aegis/evidence';
import { JetStreamLedger, SettingsFile } from '@aegis/ledger';
import type { EventType, LedgerMessage, Payload } from '@aegis/protocol';
import { connect, credsAuthenticator } from '@nats-io/transport-node';
import { times, type TestCell } from './cell.ts';

/** Any service may read the stream. Fetching by sequence leaves its consumers alone. */
const READER = 'quorum';
const READS_IN_FLIGHT = 32;

type Decision = 'release.permitted' | 'release.refused' | 'lease.granted';

export interface LedgerCopy {
  /** Every message, end to end. */
  text: string;
  /** In stream order, and one for each release that an event of this type speaks for. */
  decisions<Type extends Decision>(type: Type): (Payload<Type> & { release: string })[];
  /** Every request and record that the ledger discloses. */
  requests: { agent: string; request: Record<string, unknown> }[];
}

/** Reads the stream itself, not a service's view of it, and checks each block's signature and link. */
export async function readLedger(cell: TestCell): Promise<LedgerCopy> {
  const messages = await readMessages(cell);
  const byType = payloadsByType(messages, cell.trust.keys.aegis);
  const events = <Type extends EventType>(type: Type): Payload<Type>[] =>
    (byType.get(type) ?? []) as Payload<Type>[];
  const requests = [...events('requests.received'), ...events('records.received')].flatMap(
    ({ agent, requests }) =>
      requests.flatMap((text) =>
        typeof text === 'string' ? [{ agent, request: JSON.parse(text) }] : [],
      ),
  );
  const decisions: LedgerCopy['decisions'] = (type) =>
    events(type).flatMap((payload) =>
      payload.releases.map((ref) => ({ ...payload, release: ref.replace(/:.*/, '') })),
    );
  const text = Buffer.concat(messages.map(({ bytes }) => bytes)).toString();
  return { text, decisions, requests };
}

async function readMessages({ paths }: TestCell): Promise<LedgerMessage[]> {
  const settings = new SettingsFile(join(paths.serviceDir(READER), 'settings.json'));
  const { servers, creds_file } = settings.common.nats;
  const creds = settings.read(creds_file, (text) => Buffer.from(text));
  const connection = await connect({ servers, authenticator: credsAuthenticator(creds) });
  const ledger = new JetStreamLedger(connection, READER);
  const messages: LedgerMessage[] = [];
  try {
    for (;;) {
      const first = messages.length + 1;
      for (const message of await times(READS_IN_FLIGHT, (index) => ledger.read(first + index))) {
        if (!message) return messages;
        messages.push(message);
      }
    }
  } finally {
    await connection.close();
  }
}

function payloadsByType(messages: LedgerMessage[], aegisKey: string): Map<string, unknown[]> {
  const byType = new Map<string, unknown[]>();
  const heads = new Map<string, string>();
  for (const { sequence, writer, bytes } of messages) {
    const created = byType.get('cell.created')?.[0] as Payload<'cell.created'> | undefined;
    const { certificate, events } = openBlock(bytes, created?.writers[writer] ?? aegisKey);
    if (certificate.block.prev_hash !== (heads.get(writer) ?? certificate.genesis_hash)) {
      throw new Error(`message ${sequence} forks the chain of ${writer}`);
    }
    heads.set(writer, certificate.head_hash);
    for (const { type, payload } of events) {
      const payloads = byType.get(type) ?? [];
      byType.set(type, payloads);
      payloads.push(JSON.parse(payload));
    }
  }
  return byType;
}
