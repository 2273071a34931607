import { EvidenceError } from '@aegis/evidence';

/** Undefined where a key is unusable, or sealed text does not open. */
export function unlessInvalid<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof EvidenceError) return undefined;
    throw error;
  }
}
