import { resourceNameProblem } from '@aegis/policy';
import type { Scope } from '@aegis/protocol';
import { checkName } from './configuring.ts';
import { CliError } from './errors.ts';

export function scopeOf(prefix: string | undefined, agent: string | undefined): Scope {
  if (prefix !== undefined) checkResource(prefix);
  if (agent !== undefined) checkName(agent);
  return {
    ...(agent !== undefined && { agent }),
    ...(prefix !== undefined && { prefixes: [prefix] }),
  };
}

export function checkResource(name: string): void {
  const problem = resourceNameProblem(name);
  if (problem) throw new CliError('usage', problem);
}
