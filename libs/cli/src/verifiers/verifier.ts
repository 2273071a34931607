import type { Json, Trust } from '@aegis/evidence';
import type { Fact, Line } from '../terminal/text.ts';

/** What the caller trusts. It never comes from the evidence. */
export type Anchor = { trust: Trust } | { publicKey: string };

export interface Verified {
  /** How many events were checked. */
  events: number;
  fields: object;
  summary: string;
  facts: Fact[];
  remarks: Line[];
}

/** Checks one format of evidence, and throws an `EvidenceError` if it fails. */
export type Verifier = (evidence: Json, anchor: Anchor) => Verified;
