import {
  describeResult,
  START_LABELS,
  type AuditReport,
  type Observed,
} from '@aegis/verifier/export';
import { facts, indent, styled, table, type Fact, type Line } from '../terminal/text.ts';
import { countOf, formatTime } from '../terminal/units.ts';

const MOST_SHOWN = 20;
const MARKS = {
  clean: ['green', '✓'],
  violations: ['red', '✗'],
  incomplete: ['yellow', '!'],
} as const;

export function auditLines(report: AuditReport): Line[] {
  const [style, mark] = MARKS[report.result];
  const counts = Object.entries(report.recomputed).flatMap(([name, count]) =>
    count > 0 ? [[String(count), name]] : [],
  );
  const procedures = report.procedures.map(({ name, applied, failed }) => [
    failed > 0 ? styled('red', '✗') : applied > 0 ? styled('green', '✓') : styled('yellow', '!'),
    name,
    `${countOf(applied, 'release')}, ${failed} in breach`,
  ]);
  const statements = report.statements.map(
    ({ type, decision = '', by, report: subject, text }) =>
      `${type} ${decision}`.trim() + ` by ${by} on report ${subject.slice(0, 12)}…: ${text}`,
  );
  return [
    styled(style, `${mark} ${describeResult(report)}`),
    ...indent(facts([...reportFacts(report), ['recomputed', ...table(counts)]])),
    ...observed('Violations', report.violations),
    ...section('Procedures', table(procedures)),
    ...observed('Not recomputed', report.not_recomputed),
    ...observed('Worth a look', report.notices),
    ...section('Filed against earlier reports', statements),
    ...section('Not checked', report.not_checked),
  ];
}

export function reportFacts({ cell, trust_fingerprint, coverage }: AuditReport): Fact[] {
  const { first_at, last_at } = coverage ?? {};
  return [
    ['cell', cell],
    ['fingerprint', trust_fingerprint],
    [
      'messages',
      coverage && `${coverage.from} to ${coverage.to}, with ${countOf(coverage.events, 'event')}`,
    ],
    ['period', first_at && last_at && `${formatTime(first_at)} to ${formatTime(last_at)}`],
    ['starts from', coverage && START_LABELS[coverage.start_rests_on]],
  ];
}

function observed(title: string, { count, listed }: Observed): Line[] {
  const lines = listed
    .slice(0, MOST_SHOWN)
    .flatMap(({ kind, sequence, writer, seq_number, release, message }): Line[] => {
      const place = [
        sequence && `message ${sequence}`,
        writer && `${writer}${seq_number ? ` event ${seq_number}` : ''}`,
        release && `release ${release}`,
      ].filter(Boolean);
      return [[styled('bold', kind), '  ', styled('dim', place.join(', '))], `  ${message}`];
    });
  return section(
    title,
    count > MOST_SHOWN
      ? [...lines, `and ${count - MOST_SHOWN} more; --json lists the first ${listed.length}`]
      : lines,
  );
}

function section(title: string, lines: Line[]): Line[] {
  return lines.length === 0 ? [] : ['', styled('cyan', title), ...indent(lines)];
}
