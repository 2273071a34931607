import { isUnder } from '@aegis/policy';
import { CONFIGURE_ACTION, POLICY_RESOURCE } from './config-names.ts';
import type { Operation } from './operations.ts';
import type { Scope } from './scope.ts';

/** A tag starts with a letter, so that it is never mistaken for a revision or a time. */
export const TAG_NAME = /^[A-Za-z][\w.@-]{0,127}$/;

const RESOURCES = {
  unfreeze: 'aegis/freezes',
  lift: 'aegis/holds',
  tag: 'aegis/tags',
  rollback: 'aegis/rollbacks',
  erase: 'aegis/attachments',
};

/** The action and resource under which policy sees an operation. */
export function nameOfOperation(operation: Operation): { action: string; resource: string } {
  const resource = RESOURCES[operation.type];
  if (operation.type !== 'rollback') return { action: operation.type, resource };
  if (isPolicyScope(operation.scope))
    return { action: CONFIGURE_ACTION, resource: POLICY_RESOURCE };
  // With its prefix in the name, a team can be allowed to roll back only what is its own.
  const [prefix, ...more] = operation.scope.prefixes ?? [];
  return {
    action: 'rollback',
    resource: prefix === undefined || more.length > 0 ? resource : `${resource}/${prefix}`,
  };
}

export function isPolicyScope({ prefixes }: Scope): boolean {
  return prefixes?.length === 1 && prefixes[0] === POLICY_RESOURCE;
}

/** Agents, operators, keys and credentials are never rolled back, since that could revive one. */
export function rollbackScopeProblem(scope: Scope): string | undefined {
  return scope.prefixes?.some((prefix) => isUnder(prefix, 'aegis')) && !isPolicyScope(scope)
    ? `of the configuration only ${POLICY_RESOURCE} can be rolled back, and only by itself`
    : undefined;
}

export const STALE_PLAN =
  'the state has changed since this rollback was planned; plan it again, or freeze its scope first';
