const COMPACT_JSON_LENGTH = 72;

/** On one line where that is short. */
export function jsonLines(value: unknown): string[] {
  const compact = JSON.stringify(value);
  if (compact.length <= COMPACT_JSON_LENGTH) return [compact];
  return JSON.stringify(value, null, 2).split('\n');
}

/** A policy is easier to review as its own lines than as one JSON string. */
export function policySource(document: unknown): string | undefined {
  const { source, ...rest } = (document ?? {}) as { source?: unknown };
  return typeof source === 'string' && Object.keys(rest).length === 0 ? source : undefined;
}
