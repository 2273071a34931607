import { EvidenceError, type EvidenceCheck } from '@aegis/evidence';

/** Where in a ledger a check failed. */
export interface Place {
  sequence: number;
  writer?: string | undefined;
  /** In the writer's chain: the first event that is in doubt. */
  seqNumber?: number | undefined;
}

export class LedgerFault extends EvidenceError {
  constructor(
    check: EvidenceCheck,
    readonly place: Place,
    problem: string,
  ) {
    const by = place.writer === undefined ? '' : ` (${place.writer.slice(0, 80)})`;
    super(check, `message ${place.sequence}${by}: ${problem}`, place.seqNumber);
  }
}

/** Runs a check, and says where it was if it fails. */
export function at<T>(place: Place, check: () => T): T {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof EvidenceError) || error instanceof LedgerFault) throw error;
    throw new LedgerFault(error.check, place, error.message);
  }
}
