import { releaseId } from '@aegis/evidence';
import {
  differingField,
  Refusal,
  refuseSecrets,
  subjectOf,
  type ReleaseAnswer,
} from '@aegis/protocol';
import type { Call, Handler, Parts } from '../call.ts';

export const release: Handler<'release'> = (call, parts) => {
  const { cell, views, capture, attachments } = parts;
  const { request, visit } = call;
  const id = releaseId(cell.id, visit.identity.name, request.idempotency_key);
  if (views.find(id)) return { answer: () => answer(id, call, parts, true) };

  capture.workload.admit(visit.identity.name, capture.recorder.queuedRequests);
  refuseSensitiveParams(call, parts);
  refuseSecrets(request);
  const plan = {
    entry: { claim: id, isNeeded: () => !views.find(id) },
    answer: () => answer(id, call, parts, false),
  };
  return request.attachments
    ? attachments.requireAll(visit.identity, request.attachments).then(() => plan)
    : plan;
};

async function answer(
  id: string,
  call: Call<'release'>,
  { views, capture }: Parts,
  wasKnown: boolean,
): Promise<ReleaseAnswer> {
  const found = views.findFor(call.visit.identity, id);
  const original = found.hash === call.hash ? call : await views.original(found);
  const field = original === call ? undefined : differingField(original.request, call.request);
  if (field) {
    // A retry starts as the first call did, with its sensitive parameters still in place.
    const attached = new Set(original.request.attachments?.map(({ name }) => name));
    askToDetach(
      Object.keys(call.request.params ?? {}).filter((name) => attached.has(`params.${name}`)),
    );
    throw new Refusal(
      'key_reused',
      `this idempotency key was already used for release ${id}, with other content (${field} differs); use a new key for a new request`,
    );
  }
  await capture.hold(id, call.visit, () => capture.isSettled(id));
  const result = await views.answer(id, call, original);
  if (wasKnown || original !== call) result.replayed = true;
  return result;
}

function refuseSensitiveParams(
  { request, visit }: Call<'release'>,
  { cell, runtime }: Parts,
): void {
  if (!request.params) return;
  const params = cell.state.configuration.policy.sensitiveParams(
    subjectOf(visit.identity, request, runtime.nowMs()),
  );
  askToDetach(params);
}

function askToDetach(params: string[]): void {
  if (params.length === 0) return;
  throw new Refusal(
    'sensitive_params',
    `the policy keeps these parameters out of the permanent ledger: ${params.join(', ')}; send each as an attachment named params.NAME`,
    { params },
  );
}
