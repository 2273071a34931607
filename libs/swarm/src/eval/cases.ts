import * as z from 'zod';
import { canonicalJson } from '@aegis/evidence';
import { describeProblem } from '@aegis/protocol';
import { LEVELS, subjectSchema, type Level, type Subject } from '@aegis/protocol/deliberation';
import { SwarmError } from '../errors.ts';

export interface LabelledCase {
  id: string;
  subject: Subject;
  /** Every level that counts as right. */
  accepted: Level[];
}

export interface LabelledSet {
  /** Who made the labels. */
  labels: string;
  cases: LabelledCase[];
}

const ALERT_LEVELS: Record<'dismiss' | 'investigate' | 'escalate', Level[]> = {
  dismiss: ['low'],
  investigate: ['medium'],
  escalate: ['high', 'critical'],
};

const textOnly = subjectSchema.refine(
  (subject) => !('image' in subject),
  'an evaluation takes reports and releases, not images',
);

const ownFormat = z
  .object({
    labels: z.string().default('not stated'),
    cases: z.array(z.object({ id: z.string(), level: z.enum(LEVELS), subject: textOnly })).min(1),
  })
  .transform(({ labels, cases }) => ({
    labels,
    cases: cases.map(({ id, level, subject }) => ({ id, subject, accepted: [level] })),
  }));

const alert = z.looseObject({
  alert_id: z.string(),
  ground_truth: z.enum(['dismiss', 'investigate', 'escalate']),
});
const alertFormat = z.object({ alerts: z.array(alert).min(1) }).transform(({ alerts }) => ({
  labels: 'by the authors of DFAH-Bench',
  cases: alerts.map(({ alert_id, ground_truth, rationale, ...facts }) => ({
    id: alert_id,
    subject: { kind: 'incident' as const, report: alertReport(facts) },
    accepted: ALERT_LEVELS[ground_truth],
  })),
}));

/** Reads `{cases: [{id, level, subject}]}`, or DFAH-Bench's `{alerts: […]}`. */
export function readCases(json: unknown): LabelledSet {
  const hasAlerts = typeof json === 'object' && json !== null && 'alerts' in json;
  const { data, error } = (hasAlerts ? alertFormat : ownFormat).safeParse(json);
  if (error) throw new SwarmError('bad_cases', describeProblem(error));
  const ids = new Set<string>();
  for (const { id } of data.cases) {
    if (ids.has(id)) throw new SwarmError('bad_cases', `two cases have the id ${id}`);
    ids.add(id);
  }
  return data;
}

export function isSerious(levels: Level[]): boolean {
  return levels.some((level) => level === 'high' || level === 'critical');
}

function alertReport(facts: Record<string, unknown>): string {
  const parts = Object.entries(facts).map(
    ([name, value]) => `${name}: ${canonicalJson(value).replaceAll('"', '')}`,
  );
  return `Compliance alert on a payment. ${parts.join('; ')}`;
}
