import { CERTIFICATE_FIELDS, expectBundleCertificate } from './bundle.ts';
import { isHex32 } from './encoding.ts';
import {
  expectCount,
  expectFields,
  expectHex32,
  expectShape,
  expectText,
  isCount,
  isObject,
} from './shape.ts';

/** How far a writer had read: a stream sequence, and each chain's length and head there. */
export type ReadPosition = {
  sequence: number;
  heads: Record<string, [count: number, hash: string]>;
};

/** A bundle's certificate with one more field, so a chain and its newest one form a bundle. */
export type BlockCertificate = {
  format: 'aegis-bundle/1';
  /** The cell. */
  chain_id: string;
  /** The writer. */
  agent_id: string;
  genesis_hash: string;
  /** The chain's length after this block. */
  event_count: number;
  head_hash: string;
  issued_at: string;
  block: { size: number; prev_hash: string; root: string; nonce: string; read: ReadPosition };
};

const BLOCK_CERTIFICATE_FIELDS = [...CERTIFICATE_FIELDS, 'block'] as const;
const BLOCK_FIELDS = ['size', 'prev_hash', 'root', 'nonce', 'read'] as const;
const READ_FIELDS = ['sequence', 'heads'] as const;

export function expectCertificate(value: unknown): asserts value is BlockCertificate {
  expectFields(value, 'certificate', BLOCK_CERTIFICATE_FIELDS);
  expectBundleCertificate(value);

  const { block } = value;
  expectFields(block, 'certificate.block', BLOCK_FIELDS);
  const sizeFits = isCount(block.size) && block.size >= 1 && block.size <= value.event_count;
  expectShape(sizeFits, 'certificate.block.size', 'from 1 to event_count');
  expectHex32(block.prev_hash, 'certificate.block.prev_hash');
  expectHex32(block.root, 'certificate.block.root');
  expectText(block.nonce, 'certificate.block.nonce');

  const { read } = block;
  expectFields(read, 'certificate.block.read', READ_FIELDS);
  expectCount(read.sequence, 'certificate.block.read.sequence');
  const headsFit = isObject(read.heads) && Object.values(read.heads).every(isHead);
  expectShape(headsFit, 'certificate.block.read.heads', 'a map from writer to [count, hash]');
}

/** The length of the writer's chain before the block. */
export function countBefore(certificate: BlockCertificate): number {
  return certificate.event_count - certificate.block.size;
}

function isHead(head: unknown): boolean {
  return Array.isArray(head) && head.length === 2 && isCount(head[0]) && isHex32(head[1]);
}
