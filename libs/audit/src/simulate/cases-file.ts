import { canonicalJson, JsonError } from '@aegis/evidence';
import {
  list,
  mapping,
  message,
  name,
  oneOf,
  PolicyError,
  readYamlFile,
  section,
  unknownWord,
  wholeNumber,
  type Problem,
} from '@aegis/policy';
import { parseRequest, Refusal, type ReleaseRequest } from '@aegis/protocol';
import * as z from 'zod';
import { zonedTime } from '../reconcile/zoned-time.ts';

/** A Monday at noon. The clock would make a case pass on one day and fail on another. */
const DEFAULT_TIME = '2027-01-04T12:00:00Z';
const STARTER_IDENTITIES = { demo: {}, admin: { role: 'operator' } } as const;
const ROLES = ['agent', 'operator', 'auditor'] as const;
const ANY_SEALING_KEY = '0'.repeat(64);

const identity = section(
  mapping({
    role: oneOf('role', ROLES).default('agent'),
    groups: list(name()).default([]),
  }),
  {},
);

const expectation = z.preprocess(
  (value) => (typeof value === 'string' ? { outcome: value } : value),
  mapping({
    outcome: oneOf('outcome', ['permitted', 'pending', 'denied', 'unknown']),
    rule: list(name()).optional(),
    tier: list(name()).optional(),
    people: wholeNumber(0).optional(),
    approvers: list(name()).optional(),
    reason: message().optional(),
  }),
);

const writtenCase = mapping({
  name: message().optional(),
  who: z.string(),
  action: z.string(),
  resource: z.string(),
  params: z.unknown().optional(),
  changes: z.unknown().optional(),
  credential: z.string().optional(),
  time: zonedTime.optional(),
  earlier: wholeNumber(0, 100_000).default(0),
  expect: expectation,
});

const casesFile = mapping({
  identities: z.record(z.string(), identity).prefault(STARTER_IDENTITIES),
  time: zonedTime.prefault(DEFAULT_TIME),
  cases: section(z.array(writtenCase), []),
});

type Role = (typeof ROLES)[number];

export interface Case {
  name: string;
  line: number;
  who: string;
  request: ReleaseRequest;
  timeMs: number;
  /** How many times the same was asked just before. */
  earlier: number;
  expect: z.infer<typeof expectation>;
}

export interface Cases {
  identities: { name: string; kind: Role; groups: string[] }[];
  cases: Case[];
}

/** @throws PolicyError with each mistake's line. */
export function readCases(text: string): Cases {
  let lineOf: (path: PropertyKey[]) => number;
  const data = readYamlFile(text, (_data, _report, lines) => {
    lineOf = lines;
    return casesFile;
  });
  const problems: Problem[] = [];
  const report = (path: PropertyKey[], message: string): void =>
    void problems.push({ line: lineOf(path), column: 1, message });
  const names = Object.keys(data.identities);
  const cases = data.cases.flatMap((written, index): Case[] => {
    const { who, action, resource, earlier, expect } = written;
    if (!Object.hasOwn(data.identities, who))
      report(
        ['cases', index, 'who'],
        `${unknownWord('identity', who, names)} (list it under "identities")`,
      );
    try {
      const name = written.name ?? `${who} ${action} ${resource}`;
      const timeMs = written.time ?? data.time;
      return [
        {
          name,
          line: lineOf(['cases', index]),
          who,
          request: requestOf(written),
          timeMs,
          earlier,
          expect,
        },
      ];
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof JsonError)) throw error;
      report(['cases', index], error.message);
      return [];
    }
  });
  if (problems.length > 0) throw new PolicyError(problems);
  const identities = Object.entries(data.identities).map(([name, { role, groups }]) => ({
    name,
    kind: role as Role,
    groups,
  }));
  return { identities, cases };
}

/** Read as the door reads it, so that no case is about a request that nobody could send. */
function requestOf({
  action,
  resource,
  params,
  changes,
  credential,
}: z.infer<typeof writtenCase>): ReleaseRequest {
  const request = {
    kind: 'release',
    idempotency_key: 'case',
    action,
    resource,
    params,
    changes,
    credential,
    sealing_key: ANY_SEALING_KEY,
  };
  return parseRequest(canonicalJson(request)) as ReleaseRequest;
}
