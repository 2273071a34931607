import { compilePolicy, PolicyError } from './index.ts';
import type { Policy, Principal, Problem, Subject } from './index.ts';

export function agent(name: string, ...groups: string[]): Principal {
  return { name, kind: 'agent', groups };
}

export function operator(name: string, ...groups: string[]): Principal {
  return { name, kind: 'operator', groups };
}

/** `demo` deploys `dev/web` on Monday 4 January 2027 at noon UTC, unless told otherwise. */
export function subject(overrides: Partial<Subject> = {}): Subject {
  return {
    requester: agent('demo'),
    action: 'deploy',
    resource: 'dev/web',
    params: {},
    changes: [],
    timeMs: Date.parse('2027-01-04T12:00:00Z'),
    ...overrides,
  };
}

/** JSON is YAML, so tests that are not about the file's text give it as data. */
export function policyOf(sections: object): Policy {
  const tiers = { automatic: {}, reviewed: { people: 1 } };
  return compilePolicy(JSON.stringify({ version: 1, tiers, ...sections }));
}

export function problemsIn(source: string): readonly Problem[] {
  try {
    compilePolicy(source, ['fraud']);
    return [];
  } catch (error) {
    if (error instanceof PolicyError) return error.problems;
    throw error;
  }
}
