const LONGEST_GRACE_MS = 2000;

/** How long before the end of a tether's or a lease's term its holder is told to stop. */
export function graceOf(termMs: number): number {
  return Math.min(termMs / 5, LONGEST_GRACE_MS);
}
