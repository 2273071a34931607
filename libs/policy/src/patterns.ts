import { ValueError } from './error.ts';
import { resourceNameProblem } from './names.ts';
import { quote } from './text.ts';
import type { Principal } from './types.ts';

export type Matcher<T> = (value: T) => boolean;

export interface ResourcePattern {
  /** The leading segments that hold no wildcard. */
  prefix: readonly string[];
  matches: Matcher<readonly string[]>;
}

export const BUILT_IN_GROUPS: readonly string[] = ['agents', 'operators', 'auditors'];

const CONFIGURATION = 'aegis';
const GROUP = 'group:';

/** `*` stands for any text. Taking the first place where each piece fits never needs a retry. */
export function compileWildcard(pattern: string): Matcher<string> {
  const [head = '', ...middle] = pattern.split('*');
  const tail = middle.pop();
  if (tail === undefined) return (text) => text === head;
  return (text) => {
    if (!text.startsWith(head) || !text.endsWith(tail)) return false;
    let position = head.length;
    for (const piece of middle) {
      const found = text.indexOf(piece, position);
      if (found < 0) return false;
      position = found + piece.length;
    }
    return position <= text.length - tail.length;
  };
}

export function compileWho(pattern: string): Matcher<Principal> {
  if (!pattern.includes(':')) {
    const matchesName = compileWildcard(pattern);
    return (principal) => matchesName(principal.name);
  }
  if (!/^group:[^\s*]+$/.test(pattern)) {
    throw new ValueError(`${quote(pattern)} is neither a name nor group:NAME (no space, no *)`);
  }
  const group = pattern.slice(GROUP.length);
  return (principal) => groupsOf(principal).includes(group);
}

/** The built-in groups follow from the kind alone, so no agent can be listed into `operators`. */
export function groupsOf({ kind, groups }: Principal): string[] {
  return [`${kind}s`, ...groups.filter((group) => !BUILT_IN_GROUPS.includes(group))];
}

export function compileResourcePattern(pattern: string): ResourcePattern {
  const problem = resourceNameProblem(pattern);
  if (problem) throw new ValueError(problem);
  const segments = pattern.split('/');
  if (segments.some((segment) => segment !== '**' && segment.includes('**'))) {
    throw new ValueError(
      `** must be a whole segment, as in dev/**, but ${quote(pattern)} joins it`,
    );
  }
  const steps = segments.map((segment) => (segment === '**' ? segment : compileWildcard(segment)));
  const firstWild = segments.findIndex((segment) => segment.includes('*'));
  const namesConfiguration = segments[0] === CONFIGURATION;
  return {
    prefix: firstWild < 0 ? segments : segments.slice(0, firstWild),
    matches: (name) => (namesConfiguration || name[0] !== CONFIGURATION) && follows(steps, name),
  };
}

export function anyOf<T>(matchers: readonly Matcher<T>[]): Matcher<T> {
  return (value) => matchers.some((matches) => matches(value));
}

/** Only the latest `**` is ever widened, so the work is at most steps × segments. */
function follows(steps: readonly (Matcher<string> | '**')[], name: readonly string[]): boolean {
  let step = 0;
  let position = 0;
  let retryStep = -1;
  let retryPosition = 0;
  for (let segment = name[0]; segment !== undefined; segment = name[position]) {
    const matches = steps[step];
    if (matches === '**') {
      retryStep = ++step;
      retryPosition = position;
    } else if (matches?.(segment)) {
      step++;
      position++;
    } else if (retryStep >= 0) {
      step = retryStep;
      position = ++retryPosition;
    } else {
      return false;
    }
  }
  while (steps[step] === '**') step++;
  return step === steps.length;
}
