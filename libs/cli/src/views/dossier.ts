import type { JsonObject } from '@aegis/evidence';
import type { Payload, ReleaseRequest, RequestOf } from '@aegis/protocol';
import type { StageRecord } from '@aegis/protocol/deliberation';
import type { ProvenStep } from '@aegis/verifier/export';
import { facts, indent, jsonLines, renderLines, styled, type Line } from '../terminal/text.ts';
import { formatTime } from '../terminal/units.ts';
import { saidIn } from './case.ts';
import { requestFacts, subjectLine } from './request.ts';

/** The first line follows the name of whoever acted. */
type Telling = (detail: never, step: ProvenStep, steps: readonly ProvenStep[]) => Line[];

const until = (timeMs: number): string => `until ${formatTime(new Date(timeMs).toISOString())}`;
const optional = (text: string | undefined): string[] =>
  text === undefined ? [] : text.split('\n');

const verdict = ({ vote, raise, reasons }: RequestOf<'verdict'>): Line[] => [
  `votes ${vote}${raise ? ', and raises the tier' : ''}`,
  ...reasons,
];

const TELLINGS: Record<string, Telling> = {
  release: (request: ReleaseRequest) => [
    ['asks to do ', subjectLine(request)].flat(),
    ...facts(requestFacts(request)),
  ],
  'lens.voted': verdict,
  verdict,
  'case.opened': () => ['opens a case'],
  'case.staged': ({ record }: { record: StageRecord }, step, steps) => {
    const earlier = steps
      .slice(0, steps.indexOf(step))
      .flatMap(({ type, detail }) =>
        type === 'case.staged' ? (detail.record as StageRecord) : [],
      );
    const model = record.model === null ? '' : ` (${record.model})`;
    return [`records ${record.role} ${record.stage}${model}`, ...saidIn(record, earlier)];
  },
  'case.dropped': ({ reason }: Payload<'case.dropped'>) => ['leaves the case to a person', reason],
  vote: ({ vote, reason }: RequestOf<'vote'>) => [`votes ${vote}`, ...optional(reason)],
  cancel: () => ['asks to cancel it'],
  modify: ({ reason }: RequestOf<'modify'>) => [
    'asks for another plan in its place',
    ...optional(reason),
  ],
  'quorum.tallied': ({ result }: Payload<'quorum.tallied'>) => [`finds it ${result}`],
  'release.attested': () => ['signs it with the Cortex key'],
  'release.declined': ({ reasons, observed }: Payload<'release.declined'>) => [
    observed === undefined ? 'declines to sign it' : 'finds that only observing rules deny it',
    ...reasons,
  ],
  'release.permitted': ({ revision, expires_ms }: Payload<'release.permitted'>) => [
    `permits it with the AEGIS key, ${until(expires_ms)}${revision === undefined ? '' : `, as revision ${revision}`}`,
  ],
  'release.refused': ({ outcome, reasons, observed }: Payload<'release.refused'>) => [
    `ends it as ${outcome}${observed === undefined ? '' : ' (observed)'}`,
    ...reasons,
  ],
  'lease.granted': ({ expires_ms }: Payload<'lease.granted'>) => [
    `grants a lease ${until(expires_ms)}`,
  ],
  'lease.renewed': ({ expires_ms }: Payload<'lease.renewed'>) => [
    `renews the lease ${until(expires_ms)}`,
  ],
  'lease.refused': ({ reason }: Payload<'lease.refused'>) => ['refuses a lease', reason],
  'lease.ended': ({ reason }: Payload<'lease.ended'>) => ['ends the lease', reason],
  renew: () => ['asks to renew the lease'],
  give_back: () => ['gives the lease back'],
  'stop.ordered': ({ agent }: Payload<'stop.ordered'>) => [
    `records that ${agent} revoked the lease`,
  ],
  'permit.redeemed': ({ by }: Payload<'permit.redeemed'>) => [`spends the permit for ${by}`],
  'redemption.refused': ({ reasons }: Payload<'redemption.refused'>) => [
    'refuses to spend the permit',
    ...reasons,
  ],
  report: ({ status, detail }: RequestOf<'report'>) => [
    `reports it ${status}`,
    ...optional(detail),
  ],
  record: ({ type, payload }: RequestOf<'record'>) => [`records ${type}`, ...jsonLines(payload)],
  statement: ({ type, against, decision, text }: RequestOf<'statement'>, { id = '' }) => [
    `files ${type} ${id} against ${against.type === 'release' ? 'the release' : against.id}${decision ? `: ${decision}` : ''}`,
    ...optional(text).map((line) => `│ ${line}`),
  ],
};

/** A dossier's steps in the ledger's order. */
export function dossierTimeline(steps: readonly ProvenStep[]): Line[] {
  return steps.flatMap((step) => {
    const [first = '', ...details] = tell(step.type, step.detail, step, steps);
    const when = step.at === undefined ? 'time not shown'.padEnd(23) : formatTime(step.at);
    const about = step.erasure ? styled('yellow', '(erasure) ') : '';
    return [
      [styled('dim', when), '  ', about, styled('bold', step.by), ' ', first].flat(),
      ...indent(details, ' '.repeat(27)),
    ];
  });
}

/** The verifier proves who said a thing, and not that it has the form that the cell's readers demand. */
function tell(
  type: string,
  detail: JsonObject,
  step: ProvenStep,
  steps: readonly ProvenStep[],
): Line[] {
  try {
    const lines = (TELLINGS[type] as Telling)(detail as never, step, steps);
    renderLines(lines, false);
    return lines;
  } catch {
    return [`says a malformed ${type}`, ...jsonLines(detail)];
  }
}
