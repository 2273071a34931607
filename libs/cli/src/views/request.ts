import { policySource } from '@aegis/display';
import type { Change } from '@aegis/policy';
import type { ReleaseRequest } from '@aegis/protocol';
import { POLICY_RESOURCE } from '@aegis/protocol/config-names';
import { indent, jsonLines, styled, table, type Fact, type Line } from '../terminal/text.ts';

type Subject = Pick<ReleaseRequest, 'action' | 'resource'>;

export function subjectLine({ action, resource }: Subject): Line {
  return [styled('bold', action), ' on ', styled('bold', resource)];
}

/** All that a request asks beyond its action and resource. Nothing is cut: people sign this. */
export function requestFacts(request: ReleaseRequest): Fact[] {
  const { params, changes = [], if_revision, credential, attachments = [] } = request;
  return [
    ['params', ...(params ? jsonLines(params) : [])],
    ['operation', ...(request.operation ? jsonLines(request.operation) : [])],
    ...changes.map(changeFact),
    ['only if', if_revision === undefined ? undefined : `unchanged since revision ${if_revision}`],
    ['credential', credential],
    ['tether', request.tether],
    ['attachments', ...table(attachments.map(({ name, hash }) => [name, hash]))],
  ];
}

function changeFact(change: Change): Fact {
  if ('delete' in change) return ['deletes', change.delete];
  const source = change.set === POLICY_RESOURCE ? policySource(change.document) : undefined;
  const lines = source?.split('\n').map((line) => `│ ${line}`) ?? jsonLines(change.document);
  return ['sets', `${change.set} to`, ...indent(lines)];
}
