import type { Json } from '@aegis/evidence';
import { changedName } from '../names.ts';
import { groupsOf } from '../patterns.ts';
import type { Change, Subject } from '../types.ts';
import { MAX_STEPS, type Budget } from './cost.ts';

export const VARIABLE_TYPES = {
  agent: 'string',
  groups: 'list<string>',
  action: 'string',
  resource: 'string',
  params: 'map<string, dyn>',
  credential: 'string',
  document: 'dyn',
  deleting: 'bool',
  now: 'google.protobuf.Timestamp',
};

interface Shared {
  subject: Subject;
  budget: Budget;
  params?: unknown;
}

/** One scope for each name that a release touches, its own resource first. */
export function scopesOf(subject: Subject): Scope[] {
  const shared: Shared = { subject, budget: { stepsLeft: MAX_STEPS } };
  const own: Scope[] = [];
  const others: Scope[] = [];
  for (const change of subject.changes) {
    const name = changedName(change);
    (name === subject.resource ? own : others).push(new Scope(shared, name, change));
  }
  if (own.length === 0) own.push(new Scope(shared, subject.resource));
  return own.concat(others);
}

/** The CEL variables for one name. Each is worked out only if an expression reads it. */
export class Scope implements Record<keyof typeof VARIABLE_TYPES, unknown> {
  readonly resource: string;
  readonly #shared: Shared;
  readonly #change: Change | undefined;
  #document: unknown;

  constructor(shared: Shared, resource: string, change?: Change) {
    this.resource = resource;
    this.#shared = shared;
    this.#change = change;
  }

  /** One for the whole release, so that many changes cannot multiply the cost. */
  get budget(): Budget {
    return this.#shared.budget;
  }

  get agent(): string {
    return this.#shared.subject.requester.name;
  }

  get groups(): string[] {
    return groupsOf(this.#shared.subject.requester);
  }

  get action(): string {
    return this.#shared.subject.action;
  }

  get params(): unknown {
    return (this.#shared.params ??= toCel(this.#shared.subject.params));
  }

  get credential(): string {
    return this.#shared.subject.credential ?? '';
  }

  get document(): unknown {
    if (!this.#change || !('set' in this.#change)) return null;
    return (this.#document ??= toCel(this.#change.document));
  }

  get deleting(): boolean {
    return this.#change !== undefined && !('set' in this.#change);
  }

  get now(): Date {
    return new Date(this.#shared.subject.timeMs);
  }
}

/**
 * Objects become Maps, because cel-js tells types apart by `.constructor`, which a JSON key can
 * shadow. Keys are sorted so that equal documents are walked in the same order.
 */
export function toCel(value: Json): unknown {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(toCel);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map(entries.map(([key, member]) => [key, toCel(member)]));
}
