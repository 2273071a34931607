import type { AuditReport, Coverage } from './report.ts';

export const START_LABELS: Record<Coverage['start_rests_on'], string> = {
  first_block: "the cell's first block",
  earlier_audit: 'the state that the earlier audit reached',
  exporter: "a state that rests on the exporter's word",
};

export function describeResult({ result, violations, coverage }: AuditReport): string {
  if (result === 'violations')
    return `${violations.count} violation${violations.count === 1 ? '' : 's'} found`;
  if (result === 'incomplete')
    return 'Incomplete: no violation found, but decisions could not be recomputed';
  return `No violation found${coverage?.start_rests_on === 'exporter' ? ", if the range's starting state is true" : ''}`;
}
