import { SWARM } from '@aegis/policy';
import { caseInResource } from '@aegis/protocol';
import { RefusedError, type AegisClient, type CaseView, type ShownRelease } from '@aegis/sdk';

export type Found =
  { release: ShownRelease; view: CaseView | undefined } | { release: undefined; view: CaseView };

/** An id names a release, with its deliberation or the case that it is the plan for; or an incident. */
export async function lookUp(client: AegisClient, id: string): Promise<Found> {
  const release = await client.show(id).catch(ifNotFound);
  const isPlan = !(release instanceof Error) && release.agent === SWARM;
  const caseId = (isPlan && caseInResource(release.request.resource)) || id;
  const view = await client.cases.show(caseId).catch(ifNotFound);
  if (!(release instanceof Error))
    return { release, view: view instanceof Error ? undefined : view };
  if (view instanceof Error) throw release;
  return { release: undefined, view };
}

function ifNotFound(error: unknown): RefusedError {
  if (error instanceof RefusedError && error.code === 'not_found') return error;
  throw error;
}
