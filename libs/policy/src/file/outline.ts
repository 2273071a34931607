import { quote } from '../text.ts';
import { LENSES, REFUSED_TIER, SWARM } from '../tiers.ts';
import type { Path } from './source.ts';

type Fields = Record<string, unknown>;
type Report = (path: Path, message: string) => void;

const MAX_TIERS = 100;

/**
 * Checks how the file's values fit together. It reads the raw data, so these mistakes are reported
 * even when a value beside them is wrong too.
 */
export function checkOutline(data: unknown, report: Report): void {
  const { tiers, rules, limits } = fieldsOf(data);
  checkTiers(fieldsOf(tiers), report);
  checkEntries('rules', rules, checkRule, report);
  checkEntries('limits', limits, checkLimit, report);
}

export function tierNamesIn(data: unknown): string[] {
  return Object.keys(fieldsOf(fieldsOf(data).tiers));
}

function checkTiers(tiers: Fields, report: Report): void {
  const names = Object.keys(tiers);
  if (names.length > MAX_TIERS) {
    report(['tiers'], `at most ${MAX_TIERS} tiers`);
    return;
  }
  for (const name of names) {
    const reportHere: Report = (path, message) => report(['tiers', name, ...path], message);
    if (name === REFUSED_TIER.name) reportHere([], 'this tier is built in; choose another name');
    if (!/^[\p{L}\p{N}_.-]{1,100}$/u.test(name)) {
      reportHere([], 'a tier is named with up to 100 letters, digits, "-", "_" and "."');
    }
    checkQuorum(fieldsOf(tiers[name]), reportHere);
    const chain = escalationChain(tiers, name);
    if (chain.lastIndexOf(name) > 0)
      reportHere(['escalate'], `forms a cycle: ${chain.join(' -> ')}`);
  }
}

function checkQuorum(tier: Fields, report: Report): void {
  const lenses = [tier.lenses ?? LENSES].flat();
  const veto = [tier.veto ?? []].flat();
  for (const index of repeatsIn(lenses)) report(['lenses', index], 'the lens is listed twice');
  for (const index of repeatsIn(veto)) report(['veto', index], 'the lens is listed twice');
  veto.forEach((lens, index) => {
    if (lens === SWARM) {
      report(['veto', index], 'the swarm has no veto: what it does not approve goes to a person');
    } else if (typeof lens === 'string' && !lenses.includes(lens)) {
      report(['veto', index], `${quote(lens)} is not one of this tier's lenses`);
    }
  });
  const counted = lenses.filter((lens) => lens !== SWARM).length;
  if (typeof tier.approvals === 'number' && tier.approvals > counted) {
    const besides = counted < lenses.length ? ' besides the swarm' : '';
    report(['approvals'], `cannot be more than the number of lenses${besides}, ${counted}`);
  }
}

/** Follows `escalate` until it ends or repeats a tier. */
function escalationChain(tiers: Fields, start: string): string[] {
  const chain: string[] = [];
  for (let name: unknown = start; typeof name === 'string'; name = fieldsOf(tiers[name]).escalate) {
    if (chain.includes(name)) return [...chain, name];
    chain.push(name);
  }
  return chain;
}

function checkEntries(
  section: string,
  entries: unknown,
  check: (entry: Fields, report: Report) => void,
  report: Report,
): void {
  if (!Array.isArray(entries)) return;
  const names = entries.map((entry) => fieldsOf(entry).name);
  for (const index of repeatsIn(names)) {
    report([section, index, 'name'], `${quote(String(names[index]))} is used twice in ${section}`);
  }
  entries.forEach((entry, index) => {
    if (isMapping(entry)) check(entry, (path, text) => report([section, index, ...path], text));
  });
}

function checkRule(rule: Fields, report: Report): void {
  if ('tier' in rule === 'deny' in rule) {
    report([], 'a rule needs exactly one of "tier" and "deny"');
  } else if ('deny' in rule) {
    for (const key of ['require', 'credentials']) {
      if (key in rule) report([key], 'has no effect in a rule that denies');
    }
  }
}

function checkLimit(limit: Fields, report: Report): void {
  if (['max', 'window', 'per', 'sum'].some((key) => key in limit)) {
    if (!('max' in limit && 'window' in limit))
      report([], 'a budget needs both "max" and "window"');
  } else if (!('during' in limit)) {
    report([], 'a limit needs "max" and "window", or "during"');
  }
}

/** The positions of the strings that have come before. */
function repeatsIn(items: readonly unknown[]): number[] {
  const seen = new Set<string>();
  return items.flatMap((item, index) => {
    if (typeof item !== 'string') return [];
    if (seen.has(item)) return [index];
    seen.add(item);
    return [];
  });
}

function fieldsOf(value: unknown): Fields {
  return isMapping(value) ? value : {};
}

function isMapping(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
