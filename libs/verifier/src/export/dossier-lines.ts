import {
  asStructure,
  blockLeaf,
  canonicalJson,
  ChainHeads,
  eventHash,
  EvidenceError,
  expectCertificate,
  expectCount,
  expectFields,
  expectHex32,
  expectShape,
  expectText,
  parseCanonicalJson,
  sha256,
  verifyInclusion,
  verifySignature,
  type BlockCertificate,
  type Checkpoint,
  type Handover,
  type Trust,
} from '@aegis/evidence';
import { at } from './fault.ts';
import { AEGIS, CORTEX, everyKey } from './lineage.ts';

export const DOSSIER_FORMAT = 'aegis-dossier/1';

export interface DossierHeader {
  format: typeof DOSSIER_FORMAT;
  cell: string;
  release: string;
  checkpoint: string;
  lineage: readonly Handover[];
  /** How many requests and stages the maker left out, since they could show other business. */
  left_out: number;
}

/** One event, with its path to its block's root and that block's path to the checkpoint. */
export interface DossierEvent {
  sequence: number;
  ledger_path: string[];
  certificate: string;
  /** Null for a writer other than the two signers. */
  signature: string | null;
  index: number;
  prev_hash: string;
  path: string[];
  type: string;
  payload: string;
}

/** A release's request without its envelope. The events that name its id and hash prove it. */
export interface DossierRequest {
  agent: string;
  request: string;
}

const EVENT_FIELDS = [
  'sequence',
  'ledger_path',
  'certificate',
  'signature',
  'index',
  'prev_hash',
  'path',
  'type',
  'payload',
] as const;

export function isSigner(writer: string): boolean {
  return writer === AEGIS || writer === CORTEX;
}

/** The running hash that a dossier's last line holds. */
export function hashDossierLine(before: string, line: unknown): string {
  return sha256(before + canonicalJson(line));
}

export function expectDossierHeader(value: unknown): asserts value is DossierHeader {
  expectFields(value, "a dossier's first line", [
    'format',
    'cell',
    'release',
    'checkpoint',
    'lineage',
    'left_out',
  ]);
  expectShape(value.format === DOSSIER_FORMAT, 'format', DOSSIER_FORMAT);
  for (const name of ['cell', 'release', 'checkpoint'] as const) expectText(value[name], name);
  expectCount(value.left_out, 'left_out');
}

export function expectDossierRequest(value: unknown): asserts value is DossierRequest {
  expectFields(value, 'a request', ['agent', 'request']);
  expectText(value.agent, 'agent');
  expectText(value.request, 'request');
}

export function expectDossierEvent(value: unknown): asserts value is DossierEvent {
  expectFields(value, 'an event', EVENT_FIELDS);
  expectCount(value.sequence, 'sequence');
  expectCount(value.index, 'index');
  expectHex32(value.prev_hash, 'prev_hash');
  for (const name of ['certificate', 'type', 'payload'] as const) expectText(value[name], name);
  expectShape(Array.isArray(value.path) && Array.isArray(value.ledger_path), 'a path', 'a list');
}

/** Checks that the checkpoint's tree holds the event, and gives its block's certificate and its number. */
export function openDossierEvent(
  event: DossierEvent,
  trust: Trust,
  lineage: readonly Handover[],
  { size, root }: Checkpoint,
): { certificate: BlockCertificate; seqNumber: number } {
  const { sequence, index, signature, certificate: text } = event;
  const certificate = at({ sequence }, () => {
    const parsed = asStructure('certificate', () => parseCanonicalJson(text));
    expectCertificate(parsed);
    return parsed;
  });
  const { agent_id: writer, block } = certificate;
  const seqNumber = certificate.event_count - block.size + index + 1;
  at({ sequence, writer, seqNumber }, () => {
    const inLedger = verifyInclusion({
      leafHash: blockLeaf(text),
      index: sequence - 1,
      size,
      path: event.ledger_path,
      root,
    });
    if (!inLedger || !new ChainHeads(trust).belongsTo(writer, certificate))
      throw new EvidenceError('certificate', "the block is not in the checkpoint's tree");
    const isSigned = isSigner(writer)
      ? everyKey(trust, lineage, writer === AEGIS ? 'aegis' : 'cortex').some((key) =>
          verifySignature(key, text, signature ?? ''),
        )
      : signature === null;
    if (!isSigned) throw new EvidenceError('signature', "the block's signature does not verify");
    const leafHash = eventHash(
      seqNumber,
      event.type,
      certificate.issued_at,
      sha256(event.payload),
      event.prev_hash,
    );
    if (!verifyInclusion({ leafHash, index, size: block.size, path: event.path, root: block.root }))
      throw new EvidenceError('chain', 'the event is not in the block');
  });
  return { certificate, seqNumber };
}
