import { isSameJson, releaseId } from '@aegis/evidence';
import { SWARM } from '@aegis/policy';
import {
  ATTACHMENT_SALT_BYTES,
  BOUNDS,
  decisionProblem,
  editKey,
  hasStanding,
  headingOf,
  incidentId,
  page,
  Refusal,
  refuseSecrets,
  viewOf,
  type CaseFile,
  type CaseView,
  type Identity,
} from '@aegis/protocol';
import { incidentFrom, SwarmError } from '@aegis/swarm';
import type { Call, Handler, Parts, Plan } from '../call.ts';
import { onceEntry } from './entry.ts';

export const assess: Handler<'assess'> = async ({ request, visit: { identity } }, parts) => {
  const { cell, capture, attachments } = parts;
  const { kind, idempotency_key, attachments: named, ...circumstances } = request;
  const id = incidentId(cell.id, identity.name, idempotency_key);
  const hash = named[0]?.hash ?? '';
  const answer = (): CaseView => {
    const file = findCase(identity, id, parts);
    if (
      file.attachment === hash &&
      isSameJson(file.subject, { kind: 'incident', ...circumstances })
    )
      return viewOf(file);
    throw new Refusal(
      'key_reused',
      `this idempotency key was already used for case ${id}, with other content; use a new key for a new incident`,
    );
  };
  if (capture.cases.get(id)) return { answer };

  requireSwarm(parts);
  admit(identity, parts);
  refuseSecrets(request);
  const salted = await attachments.read(identity, hash);
  try {
    incidentFrom(salted.subarray(ATTACHMENT_SALT_BYTES), circumstances);
  } catch (error) {
    if (!(error instanceof SwarmError)) throw error;
    throw new Refusal('malformed', `the incident cannot be assessed: ${error.message}`);
  }
  // Checked again as each is recorded, since many may have passed the first check together.
  const isNeeded = (): boolean => !capture.cases.get(id) && !overload(identity, parts);
  return {
    entry: { claim: kind, isNeeded },
    answer: () => {
      if (!capture.cases.get(id)) admit(identity, parts);
      return answer();
    },
  };
};

export const showCase: Handler<'case'> = ({ request, visit }, parts) => ({
  answer: async () => {
    const { after = 0, wait_ms = 0 } = request;
    const find = (): CaseFile => findCase(visit.identity, request.case, parts);
    find();
    await parts.capture.poll(request.case, () => find().version > after, wait_ms);
    return viewOf(find());
  },
});

export const cases: Handler<'cases'> = ({ request, visit }, { capture }) => ({
  answer: () => {
    const { items, next } = page(capture.cases.undecided.keys(), request.offset, (id) => {
      const file = capture.cases.get(id);
      return file && hasStanding(visit.identity, file.agent) ? headingOf(file) : undefined;
    });
    return { cases: items, next };
  },
});

export const modify: Handler<'modify'> = (call, parts) => {
  if (call.visit.hashes.length > 1)
    throw new Refusal(
      'malformed',
      'an edit travels alone, since the new plan carries its envelope',
    );
  requireSwarm(parts);
  const id = releaseId(parts.cell.id, SWARM, editKey(call.text));
  return decision(call, parts, ({ plans }) => plans.some(({ release }) => release === id));
};

export const dismiss: Handler<'dismiss'> = (call, parts) =>
  decision(call, parts, ({ dismissed }) => dismissed?.by === call.visit.identity.name);

function decision(
  call: Call<'modify' | 'dismiss'>,
  parts: Parts,
  isMade: (file: CaseFile) => boolean,
): Plan<CaseView> {
  const { request, visit } = call;
  const find = (): CaseFile => findCase(visit.identity, request.case, parts);
  const problem = (): Refusal | undefined =>
    decisionProblem(parts.cell, find(), visit.identity, request, parts.runtime.nowMs());
  const entry = onceEntry(call, parts, () => !isMade(find()) && !problem());
  find();
  return {
    entry: { ...entry, claim: request.case },
    answer: () => {
      if (isMade(find())) return viewOf(find());
      throw problem() ?? new Refusal('conflict', 'the case has changed; look at it again');
    },
  };
}

/** Another agent's case looks like none at all. */
function findCase(identity: Identity, id: string, { capture }: Parts): CaseFile {
  const file = capture.cases.get(id);
  if (file && hasStanding(identity, file.agent)) return file;
  throw new Refusal('not_found', `there is no case ${id} that ${identity.name} may see`);
}

function requireSwarm({ capture }: Parts): void {
  if (capture.hasSwarm) return;
  throw new Refusal(
    'no_model',
    'no model is configured for this cell. Start it with AEGIS_MODEL_URL set to an OpenAI-compatible server, such as http://localhost:11434/v1 for Ollama, and AEGIS_MODEL to the name of a model on it',
  );
}

function admit(reporter: Identity, parts: Parts): void {
  const why = overload(reporter, parts);
  if (why) throw new Refusal('overloaded', `overloaded: ${why}`, { retry_after_ms: 5000 });
}

function overload({ name }: Identity, { capture }: Parts): string | undefined {
  const waiting = [...capture.cases.working.values()].filter(({ kind }) => kind === 'incident');
  if (waiting.length >= BOUNDS.incidents) return `${waiting.length} incidents wait for the swarm`;
  const own = waiting.filter(({ agent }) => agent === name).length;
  return own >= BOUNDS.incidentsPerAgent
    ? `${own} incidents of ${name} wait for the swarm`
    : undefined;
}
