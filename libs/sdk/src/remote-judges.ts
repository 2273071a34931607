import { decodeUtf8, parseStrictJson } from '@aegis/evidence';
import { describeProblem, withoutSecrets } from '@aegis/protocol';
import * as z from 'zod';
import { AegisError } from './errors.ts';
import type { Judge, LensOpinion } from './judge.ts';

const MAX_ANSWER_BYTES = 64 * 1024;

export interface RemoteOptions {
  /** Sent as a bearer token. */
  token?: string | undefined;
}

const opaDecision = z.object({
  allow: z.boolean(),
  reasons: z.array(z.string()).optional(),
  raise: z.boolean().optional(),
});

/** Posts each release as JSON, and takes `{vote, reasons?, raise?}` for an answer. */
export function webhookJudge(url: string, options: RemoteOptions = {}): Judge {
  const post = poster('the webhook', url, options);
  // The lens checks the shape of whatever a judge returns.
  return async (release, signal) => (await post(release, signal)) as LensOpinion;
}

/**
 * Asks OPA's Data API, with the release as `input`.
 * @param url Of a document that is a boolean, or has `allow` and perhaps `reasons` and `raise`.
 */
export function opaJudge(url: string, options: RemoteOptions = {}): Judge {
  const post = poster('OPA', url, options);
  return async (input, signal) => {
    const { result } = ((await post({ input }, signal)) ?? {}) as { result?: unknown };
    if (result === undefined) throw new Error("OPA's decision is undefined for this release");
    const { data, error } = opaDecision.safeParse(
      typeof result === 'boolean' ? { allow: result } : result,
    );
    if (error) throw new Error(`OPA's decision is malformed: ${describeProblem(error)}`);
    return { vote: data.allow ? 'approve' : 'deny', reasons: data.reasons, raise: data.raise };
  };
}

/** No message names the URL, which may hold a secret and would go on the ledger. */
function poster(
  what: string,
  url: string,
  { token }: RemoteOptions,
): (body: object, signal: AbortSignal) => Promise<unknown> {
  const { protocol = '', username, password } = URL.parse(url) ?? {};
  if (!/^https?:$/.test(protocol) || username || password)
    throw new AegisError(
      'invalid_settings',
      `${what} needs an http or https URL with no user or password`,
    );
  if (token !== undefined && !/^[!-~]+$/.test(token))
    throw new AegisError(
      'invalid_settings',
      `the token for ${what} must be printable, with no space`,
    );
  const headers = {
    'content-type': 'application/json',
    ...(token && { authorization: `Bearer ${token}` }),
  };
  return async (body, signal) => {
    const request = { method: 'POST', headers, body: JSON.stringify(body), signal };
    const response = await fetch(url, { ...request, redirect: 'manual' }).catch(
      (error: unknown) => {
        const { code = 'no answer' } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
        throw new Error(`${what} cannot be reached: ${code}`);
      },
    );
    const bytes = await readBounded(what, response);
    try {
      return withoutSecrets(parseStrictJson(decodeUtf8(bytes)), token ? [token] : []);
    } catch {
      throw new Error(`${what} did not answer with JSON`);
    }
  };
}

async function readBounded(what: string, { status, body }: Response): Promise<Buffer> {
  if (status !== 200) {
    await body?.cancel();
    throw new Error(`${what} answered with status ${status}`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > MAX_ANSWER_BYTES)
      throw new Error(`${what} answered with more than ${MAX_ANSWER_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
