import { isUnder } from '@aegis/policy';

/** A part of the fleet. What is left out does not narrow it, so `{}` is everything. */
export interface Scope {
  agent?: string | undefined;
  prefixes?: string[] | undefined;
}

export function inScope({ agent, prefixes }: Scope, actor: string, resource: string): boolean {
  return (agent === undefined || agent === actor) && isUnderAny(resource, prefixes);
}

export function isUnderAny(resource: string, prefixes: readonly string[] | undefined): boolean {
  return !prefixes || prefixes.some((prefix) => isUnder(resource, prefix));
}

export function describeScope({ agent, prefixes }: Scope): string {
  const where =
    prefixes && (prefixes.length > 3 ? `${prefixes.length} prefixes` : prefixes.join(', '));
  if (agent === undefined) return where ?? 'the whole cell';
  return where ? `agent ${agent} under ${where}` : `agent ${agent}`;
}
