import { canonicalJson } from '@aegis/evidence';
import type { ReleaseRequest } from './requests.ts';

/** The first field in which two requests ask for different things. Nonces and sealing keys may differ. */
export function differingField(first: ReleaseRequest, second: ReleaseRequest): string | undefined {
  const [one, other] = [intentOf(first), intentOf(second)];
  return Object.keys(one).find(
    (field) => canonicalJson(one[field]) !== canonicalJson(other[field]),
  );
}

function intentOf(request: ReleaseRequest): Record<string, unknown> {
  return {
    action: request.action,
    resource: request.resource,
    params: request.params ?? {},
    changes: request.changes ?? [],
    if_revision: request.if_revision ?? null,
    credential: request.credential ?? null,
    operation: request.operation ?? null,
    attachments: Object.fromEntries(
      (request.attachments ?? []).map(({ name, hash }) => [name, hash]),
    ),
  };
}
