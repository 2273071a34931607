import { setTimeout as sleep } from 'node:timers/promises';
import { mergeStopAnswers, type StopAnswer, type StopRequest } from '@aegis/protocol';
import { errorFor, RefusedError, UnavailableError } from './errors.ts';
import type { Http } from './http.ts';
import type { Profile } from './local-profile.ts';
import { requestText, signedEnvelope, type SigningIdentity } from './signer.ts';

/** Above the time for which the AEGIS-key signer tries to record a stop before it answers. */
const REPLY_TIMEOUT_MS = 3000;
const RETRY_MS = 100;

/** Sends a freeze or a revocation straight to the two services that enforce it, or else through capture. */
export async function sendStop(
  identity: SigningIdentity,
  capture: Http,
  urls: Profile['stopUrls'],
  request: StopRequest,
): Promise<StopAnswer> {
  const envelope = signedEnvelope(identity, [requestText(request)]);
  const ask = async (http: Http): Promise<StopAnswer> => {
    const reply = await http.submit(envelope, REPLY_TIMEOUT_MS, 'stop');
    if ('error' in reply) throw errorFor(reply.error);
    return reply.answers[0] as StopAnswer;
  };
  const askAt = async (url: string): Promise<StopAnswer> => {
    const http = capture.at(url);
    return ask(http).finally(() => http.close());
  };
  const attempt = (): Promise<StopAnswer> =>
    urls
      ? mergeStopAnswers(
          askAt(urls.signer),
          askAt(urls.custody),
          (error) => error instanceof RefusedError,
        )
      : ask(capture);

  const giveUpMs = performance.now() + identity.timeoutMs;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof UnavailableError) || performance.now() >= giveUpMs) throw error;
      await sleep(RETRY_MS);
    }
  }
}
