import { codePointName, UNPRINTABLE } from './text.ts';
import type { Change } from './types.ts';

const MAX_NAME_BYTES = 512;
const PRINTABLE_ASCII = /^[ -~]*$/;
const BAD_SEGMENT = /(?:^|\/)(\.{0,2})(?:\/|$)/;

/** Says why `name` cannot name a resource, or gives undefined when it can. */
export function resourceNameProblem(name: string): string | undefined {
  const tooLong = `a resource name is at most ${MAX_NAME_BYTES} bytes of UTF-8`;
  if (name.length > MAX_NAME_BYTES) return tooLong;
  if (!PRINTABLE_ASCII.test(name)) {
    const character = UNPRINTABLE.exec(name)?.[0];
    if (character)
      return `a resource name is printable text, and ${codePointName(character)} is not`;
    if (new TextEncoder().encode(name).length > MAX_NAME_BYTES) return tooLong;
  }
  if (name === '') return 'a resource name cannot be empty';
  const segment = BAD_SEGMENT.exec(name)?.[1];
  if (segment === undefined) return undefined;
  return segment === ''
    ? 'a resource name cannot have an empty segment (a leading, trailing or doubled "/")'
    : `a resource name cannot have a "${segment}" segment`;
}

/** Whether `name` is `prefix` or lies below it, by whole segments. */
export function isUnder(name: string, prefix: string): boolean {
  return name.startsWith(prefix) && (name.length === prefix.length || name[prefix.length] === '/');
}

export function changedName(change: Change): string {
  return 'set' in change ? change.set : change.delete;
}
