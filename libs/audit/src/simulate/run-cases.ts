import { sha256 } from '@aegis/evidence';
import type { Change, Policy } from '@aegis/policy';
import {
  Cell,
  configResource,
  mayVote,
  MemoryStore,
  openRelease,
  tally,
  type Origin,
  type Release,
} from '@aegis/protocol';
import type { Case, Cases } from './cases-file.ts';
import { Trial, underPolicy, verdictsOf, type Decision } from './trial.ts';

export interface CaseResult {
  name: string;
  line: number;
  passed: boolean;
  /** Each expectation that was not met. */
  failures: string[];
  actual: Decision & { approvers: string[] };
}

/** Puts each case to a cell that has these identities, every credential that is named, and no past. */
export function runCases(policy: Policy, file: Cases): CaseResult[] {
  const cell = new Cell('', new MemoryStore(), { indexed: false });
  cell.state.apply(configurationOf(file), 1);
  const view = underPolicy(cell, policy);
  return file.cases.map((testCase) => {
    const actual = decide(new Trial(view, new MemoryStore()), testCase);
    const failures = unmet(testCase.expect, actual);
    return {
      name: testCase.name,
      line: testCase.line,
      passed: failures.length === 0,
      failures,
      actual,
    };
  });
}

function configurationOf({ identities, cases }: Cases): Change[] {
  return [
    ...identities.map(({ name, kind, groups }) => ({
      set: configResource(`${kind}s`, name),
      document: { keys: [sha256(name)], groups },
    })),
    ...cases
      .flatMap(({ request }) => request.credential ?? [])
      .map((name) => ({
        set: configResource('credentials', name),
        document: { backend: 'token' },
      })),
  ];
}

function decide(trial: Trial, testCase: Case): CaseResult['actual'] {
  const release = releaseOf(testCase);
  const hear = (): Decision => {
    release.verdicts = verdictsOf(trial.hear(release), release);
    return trial.decide(release);
  };
  for (let count = 0; count < testCase.earlier; count++)
    trial.end(release, hear().outcome !== 'denied', testCase);
  const decision = hear();
  const { tiers } = tally(trial.cell, release);
  const approvers = [...trial.cell.state.configuration.operators.values()].filter((operator) =>
    tiers.some((tier) => mayVote(release, tier, operator)),
  );
  return { ...decision, approvers: approvers.map(({ name }) => name) };
}

function releaseOf({ who, request, timeMs }: Case): Release {
  // The rules read no more of an origin than this; signatures are the signers' business.
  const origin = { agent: who, key: sha256(who), recordedMs: timeMs } as Origin;
  return openRelease('', { request, text: '', hash: '', origin, position: [0, 0], item: 0 });
}

function unmet(expected: Case['expect'], actual: CaseResult['actual']): string[] {
  const listed = (names?: string[]): string | undefined =>
    names && (names.toSorted().join(', ') || 'none');
  const pairs = {
    outcome: [expected.outcome, actual.outcome],
    rule: [listed(expected.rule), listed(actual.rules)],
    tier: [listed(expected.tier), listed(actual.tiers)],
    people: [expected.people, actual.people],
    approvers: [listed(expected.approvers), listed(actual.approvers)],
  };
  const failures = Object.entries(pairs)
    .filter(([, [wanted, found]]) => wanted !== undefined && wanted !== found)
    .map(([name, [wanted, found]]) => `${name}: expected ${wanted}, got ${found}`);
  const { reason } = expected;
  if (reason !== undefined && !actual.reasons.some((given) => given.includes(reason)))
    failures.push(`reason: none holds "${reason}"`);
  return failures;
}
