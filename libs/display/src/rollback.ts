import { describeScope, type Rollback } from '@aegis/protocol';
import { countOf } from './units.ts';

export function describeRollback({ revision, scope, releases }: Rollback): string {
  if (releases) return `undo ${countOf(releases.length, 'release')}`;
  return scope.agent === undefined
    ? `roll ${describeScope(scope)} back to revision ${revision}`
    : `undo the changes of ${describeScope(scope)} after revision ${revision}`;
}
