import { parseStrictJson, releaseId, requestHash, type JsonObject } from '@aegis/evidence';
import type { Change } from '@aegis/policy';
import {
  boundReasons,
  describeProblem,
  withoutSecrets,
  type DocketEntry,
  type ReleaseRequest,
  type Vote,
} from '@aegis/protocol';
import * as z from 'zod';
import { AegisError } from './errors.ts';

/** All but the times are read from the text that the vote signs. Sensitive parameters are absent. */
export interface LensRelease
  extends
    Omit<DocketEntry, 'request_text'>,
    Pick<ReleaseRequest, 'action' | 'resource' | 'credential' | 'operation' | 'attachments'> {
  params: JsonObject;
  changes: Change[];
  request_hash: string;
}

export interface LensVerdict {
  vote: Vote;
  /** They go on the permanent ledger. */
  reasons: string[];
  /** Asks for the tier's `escalate` as well. */
  raise?: boolean | undefined;
}

export type LensOpinion = Omit<LensVerdict, 'reasons'> & { reasons?: string[] | undefined };

/** @param signal Aborts when the lens's time is up. */
export type Judge = (
  release: LensRelease,
  signal: AbortSignal,
) => LensOpinion | Promise<LensOpinion>;

const opinion = z.strictObject({
  vote: z.enum(['approve', 'deny', 'abstain', 'error']),
  reasons: z.array(z.string()).default([]),
  raise: z.boolean().optional(),
});

/** Never takes capture's word for who asked: a release's id follows from its requester's name. */
export function lensRelease(cell: string, { request_text, ...entry }: DocketEntry): LensRelease {
  const request = parseStrictJson(request_text) as unknown as ReleaseRequest;
  if (releaseId(cell, entry.agent, request.idempotency_key) !== entry.id)
    throw new AegisError('invalid_answer', `the cell gave another request for release ${entry.id}`);
  const {
    action,
    resource,
    params = {},
    changes = [],
    credential,
    operation,
    attachments,
  } = request;
  const request_hash = requestHash(request_text);
  return {
    ...entry,
    action,
    resource,
    params,
    changes,
    credential,
    operation,
    attachments,
    request_hash,
  };
}

/** A throw, a timeout or an answer of any other shape is an `error` vote. */
export async function judgeSafely(
  judge: Judge,
  release: LensRelease,
  timeoutMs: number,
): Promise<LensVerdict> {
  const controller = new AbortController();
  const untilMs = performance.now() + timeoutMs;
  const late = new Error(`no answer within ${timeoutMs / 1000} s`);
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(late);
      controller.abort(late);
    }, timeoutMs);
  });
  let verdict: LensVerdict;
  try {
    const { data, error } = opinion.safeParse(
      await Promise.race([judge(release, controller.signal), timeout]),
    );
    // A judge that blocks keeps the timer from firing.
    if (performance.now() > untilMs) throw late;
    if (error) throw new Error(`its answer is malformed: ${describeProblem(error)}`);
    verdict = data;
  } catch (error) {
    verdict = { vote: 'error', reasons: [error instanceof Error ? error.message : 'it threw'] };
  } finally {
    clearTimeout(timer);
  }
  return { ...verdict, reasons: boundReasons(withoutSecrets(verdict.reasons)) };
}
