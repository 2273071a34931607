import { requestHash } from '@aegis/evidence';
import { envelopeReply, type Runtime } from '@aegis/ledger';
import {
  authenticate,
  BOUNDS,
  parseEnvelope,
  parseRequest,
  Refusal,
  textOf,
  unavailable,
} from '@aegis/protocol';
import type { Path, Watchdog } from './watchdog.ts';

const READ_WAIT_MS = 1000;

/**
 * Answers an envelope of heartbeats. They are heard even while the ledger cannot be read, since it is
 * the holder's life that they show.
 * @throws Refusal
 */
export async function answerHeartbeats(
  runtime: Runtime,
  watchdog: Watchdog,
  bytes: Uint8Array,
  path: Path,
): Promise<string> {
  const envelope = parseEnvelope(textOf(bytes));
  if (envelope.requests.length > BOUNDS.requestsPerEnvelope) {
    throw new Refusal(
      'too_large',
      `an envelope holds at most ${BOUNDS.requestsPerEnvelope} heartbeats`,
    );
  }
  const beats = envelope.requests.map((text) => {
    const request = parseRequest(text);
    if (request.kind !== 'heartbeat')
      throw new Refusal('malformed', 'expected only requests of kind heartbeat');
    return request;
  });
  // A tether that is merely not read yet must not be called severed, nor its new agent unknown.
  const hasRead = (): boolean => beats.every(({ sequence }) => runtime.sequence >= sequence);
  await runtime.until(hasRead, READ_WAIT_MS);
  if (!hasRead()) throw unavailable('the watchdog has not read that far yet');
  authenticate(
    runtime.cell,
    envelope,
    envelope.requests.map((text) => requestHash(text)),
    runtime.nowMs(),
  );
  const answers = beats.map(({ tether, count }) =>
    JSON.stringify(watchdog.hear(tether, envelope.key, count, path)),
  );
  return envelopeReply(answers);
}
