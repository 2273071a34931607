import { frame } from './chain.ts';
import { utf8Length } from './encoding.ts';
import { sha256 } from './hash.ts';
import type { SigningKey } from './keys.ts';
import { leafHash, merkleRoot } from './merkle.ts';

/** What an agent signs: a Merkle root of requests, bound to one cell and a span of time. */
export type Statement = {
  cell: string;
  agent: string;
  /** The agent's public key. */
  key: string;
  issued_at: string;
  expires_at: string;
  root: string;
};

/** Requests as exact text, under one signature. The receiver recomputes the root. */
export type Envelope = Omit<Statement, 'root'> & { requests: string[]; signature: string };

export interface EnvelopeDraft {
  cell: string;
  agent: string;
  issuedAtMs: number;
  validForMs: number;
  requests: string[];
}

export function signEnvelope(draft: EnvelopeDraft, key: SigningKey): Envelope {
  const { cell, agent, issuedAtMs, validForMs, requests } = draft;
  const header = {
    cell,
    agent,
    key: key.publicKey,
    issued_at: new Date(issuedAtMs).toISOString(),
    expires_at: new Date(issuedAtMs + validForMs).toISOString(),
  };
  const root = merkleRoot(requests.map(requestHash));
  return { ...header, requests, signature: key.sign(statementText({ ...header, root })) };
}

/** The signed text. With the keys in this order and only strings, JSON.stringify gives JCS. */
export function statementText(statement: Statement): string {
  const { agent, cell, expires_at, issued_at, key, root } = statement;
  return JSON.stringify({
    agent,
    cell,
    expires_at,
    format: 'aegis-request/1',
    issued_at,
    key,
    root,
  });
}

export function requestHash(text: string): string {
  return leafHash(text);
}

/** From `frame('release', …)`, spelt out because every reader computes it for every release. */
export function releaseId(cell: string, agent: string, idempotencyKey: string): string {
  return sha256(
    `14:aegis-bundle/1,7:release,4:cell,${utf8Length(cell)}:${cell},5:agent,${utf8Length(agent)}:${agent},15:idempotency_key,${utf8Length(idempotencyKey)}:${idempotencyKey},`,
  ).slice(0, 32);
}

/** How an event names one exact request of one agent. */
export function releaseRef(id: string, hash: string): string {
  return `${id}:${hash}`;
}

/** Of a finding, a challenge or a ruling. The same words from the same filer are one, unless their nonces differ. */
export function statementId(cell: string, filer: string, request: string): string {
  return sha256(frame('statement', { cell, filer, request })).slice(0, 32);
}
