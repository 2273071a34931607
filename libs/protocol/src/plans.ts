import {
  isSameJson,
  merkleRoot,
  requestHash,
  statementText,
  verifySignature,
  type JsonObject,
} from '@aegis/evidence';
import type { Tier } from '@aegis/policy';
import * as z from 'zod';
import type { Cell } from './cell.ts';
import type { Identity } from './configuration.ts';
import { LEVELS, plan } from './deliberation/replies.ts';
import { parseRequest } from './parse.ts';
import { Refusal } from './refusal.ts';
import { envelopeSchema, type ReleaseRequest, type RequestOf } from './requests.ts';
import { maySend } from './roles.ts';

const PLAN_RESOURCE = /^incidents\/([0-9a-f]{32})$/;

/** An officer's envelope with its one `modify` request. */
const signedEdit = envelopeSchema.omit({ cell: true, requests: true }).extend({ text: z.string() });

const planParams = z.union([
  z.strictObject({ plan, level: z.enum(LEVELS) }),
  z.strictObject({ plan, replaces: z.string().optional(), edit: signedEdit }),
]);

export type SignedEdit = z.infer<typeof signedEdit>;
export type PlanParams = z.infer<typeof planParams>;

/** The one release that may ask for a plan. Its key lets neither a case nor an edit be asked for twice. */
export function planRequest(
  caseId: string,
  params: PlanParams,
): ReleaseRequest & { params: JsonObject } {
  return {
    kind: 'release',
    idempotency_key: 'edit' in params ? editKey(params.edit.text) : `plan ${caseId}`,
    ...planName(caseId),
    params,
  };
}

/** What policy sees a case's plans as. */
export function planName(caseId: string): Pick<ReleaseRequest, 'action' | 'resource'> {
  return { action: 'respond', resource: `incidents/${caseId}` };
}

export function editKey(text: string): string {
  return `edit ${requestHash(text)}`;
}

export function caseInResource(resource: string): string | undefined {
  return PLAN_RESOURCE.exec(resource)?.[1];
}

/**
 * Why the swarm may not ask for this, whatever the policy allows. It only recommends: a person decides,
 * the permit changes and unlocks nothing, and an edit must be its officer's own word.
 * @param editorOf Whoever still holds a name and key.
 */
export function planProblem(
  cell: Cell,
  { nonce, ...request }: ReleaseRequest,
  tiers: readonly Tier[],
  editorOf: (edit: SignedEdit) => Identity | undefined,
): string | undefined {
  const caseId = caseInResource(request.resource);
  const params = planParams.safeParse(request.params).data;
  if (!caseId || !params || !isSameJson(request, planRequest(caseId, params)))
    return 'the swarm may ask only for its plan for an incident';
  if (!tiers.some(({ people }) => people > 0))
    return "a person must decide the swarm's plan, so its rule needs a tier with people";
  if (!('edit' in params)) return undefined;

  const editor = editorOf(params.edit);
  const edit = signedRequestIn(cell.id, params.edit);
  const isAsSigned =
    edit?.case === caseId &&
    edit.replaces === params.replaces &&
    isSameJson(edit.plan, params.plan);
  if (!editor || !isAsSigned) return `${params.edit.agent} did not sign this edit`;
  return mayDecidePlan(editor, tiers) ? undefined : `${editor.name} may not decide this plan`;
}

export function mayDecidePlan(officer: Identity, tiers: readonly Tier[]): boolean {
  return (
    maySend(officer, 'modify') && tiers.some((tier) => tier.people > 0 && tier.mayApprove(officer))
  );
}

function signedRequestIn(
  cell: string,
  { text, signature, ...signed }: SignedEdit,
): RequestOf<'modify'> | undefined {
  const statement = statementText({ ...signed, cell, root: merkleRoot([requestHash(text)]) });
  if (!verifySignature(signed.key, statement, signature)) return undefined;
  try {
    const request = parseRequest(text);
    return request.kind === 'modify' ? request : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
