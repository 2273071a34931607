import type { Anchor, Trust } from '@aegis/evidence';
import type { Source } from '@aegis/verifier';
import { CliError } from '../errors.ts';
import type { Fact, Line } from '../terminal/text.ts';

/** What the caller trusts and demands. None of it comes from the evidence. */
export interface Demands {
  anchor: Anchor;
  /** The text of a checkpoint that the caller holds, which the evidence must reach. */
  checkpoint?: string;
  /** Verifier keys, as text, each given once. */
  witnessKeys: string[];
  /** How many of those must have cosigned: all, unless the caller asked for fewer. */
  witnessesRequired: number;
}

export interface Verified {
  /** How many events or other signed items were checked. None is no pass. */
  events: number;
  /** For --json and the receipt. */
  fields: object;
  summary: string;
  facts: Fact[];
  remarks: Line[];
  /** For the receipt, a sentence each: what this run established, and what it could not. */
  checked: string[];
  notChecked: string[];
}

/**
 * Checks one format of evidence, and throws an `EvidenceError` if it fails. The source is unread: take it with
 * `readLines`, `readJsonLines` or `readDocument`. The caller shows progress, and closes it.
 */
export type Verifier = (source: Source, demands: Demands) => Promise<Verified>;

/** @param what Such as "a permit". */
export function requireTrust({ anchor }: Demands, what: string): Trust {
  if ('trust' in anchor) return anchor.trust;
  throw new CliError(
    'usage',
    `${what} is checked against a cell's keys, and --public-key gives only one key`,
    {
      hint: "Use --trust with the cell's trust.json.",
    },
  );
}

/** A demand that cannot be checked must not pass for one that was met. */
export function refuseCheckpointDemands({ checkpoint, witnessKeys }: Demands, what: string): void {
  if (checkpoint === undefined && witnessKeys.length === 0) return;
  throw new CliError('usage', `${what} cannot be checked against --checkpoint or --witness`, {
    hint: 'Those are for an export of the ledger or a dossier.',
  });
}
