import { signerOf, subjectOf, type Cell, type Release } from '@aegis/protocol';
import { checkSubject, type Subject } from '@aegis/swarm';

/**
 * A release as the models see it. Attachments are only named, and so are parameters that the policy
 * has come to mark as sensitive since the release was recorded.
 * @throws SwarmError if it is too large.
 */
export function releaseSubject(cell: Cell, { request, origin }: Release): Subject {
  const { action, resource, params = {}, changes, credential, operation } = request;
  const requester = signerOf(cell, origin);
  const sensitive = requester
    ? cell.state.configuration.policy.sensitiveParams(
        subjectOf(requester, request, origin.recordedMs),
      )
    : Object.keys(params);
  const withheld = [
    ...sensitive.map((name) => `params.${name}`),
    ...(request.attachments ?? []).map(({ name }) => name),
  ];
  return checkSubject({
    kind: 'release',
    agent: origin.agent,
    action,
    resource,
    params: Object.fromEntries(
      Object.entries(params).filter(([name]) => !sensitive.includes(name)),
    ),
    changes,
    credential,
    operation,
    withheld: withheld.length > 0 ? withheld : undefined,
  });
}
