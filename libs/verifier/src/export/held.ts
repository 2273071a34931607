import {
  EvidenceError,
  verifyCosignatures,
  type Checkpoint,
  type Cosignature,
  type Handover,
  type Trust,
  type VerifierKey,
} from '@aegis/evidence';
import { everyKey, openCellCheckpoint } from './lineage.ts';

/** What the caller holds apart from the evidence, besides the trust file. */
export interface Held {
  /** A checkpoint's note, which the evidence must reach and agree with. */
  checkpoint?: string | undefined;
  witnesses?: readonly VerifierKey[] | undefined;
  /** How many of them must have cosigned; all, by default. */
  quorum?: number | undefined;
}

/** A held checkpoint may be older or newer than the evidence, so any AEGIS key of the cell will do. */
export function openHeld(note: string, trust: Trust, lineage: readonly Handover[]): Checkpoint {
  try {
    return openCellCheckpoint(
      note,
      trust,
      everyKey(trust, [...lineage, ...trust.lineage], 'aegis'),
    );
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    throw new EvidenceError(
      error.check,
      `the held checkpoint is not this cell's: ${error.message}`,
    );
  }
}

/** The cosignatures on the held checkpoint or, if there is none, on the evidence's own. */
export function requireCosignatures(held: Held, ownNote: string): Cosignature[] {
  const { checkpoint = ownNote, witnesses = [] } = held;
  const { quorum = new Set(witnesses.map(({ publicKey }) => publicKey)).size } = held;
  const cosignatures = verifyCosignatures(checkpoint, witnesses);
  if (cosignatures.length >= quorum) return cosignatures;
  throw new EvidenceError(
    'signature',
    `${cosignatures.length} of the named witnesses cosigned the checkpoint, and ${quorum} must`,
  );
}
