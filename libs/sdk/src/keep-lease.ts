import type { LeaseAnswer } from '@aegis/protocol';
import { LeaseLostError } from './errors.ts';
import { graceOf } from './grace.ts';
import type { LossListener } from './tether.ts';

/** The longest delay that a timer takes; a longer lease is simply renewed sooner. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Renews a lease at half its life, and tells the listener shortly before it runs out. Returns its stopper. */
export function keepLease(
  first: LeaseAnswer,
  renew: () => Promise<LeaseAnswer>,
  onLoss: LossListener,
): () => void {
  const graceMs = graceOf(first.expires_in_ms ?? 0);
  let renewal: NodeJS.Timeout | undefined;
  let alarm: NodeJS.Timeout | undefined;
  let stopped = false;
  const stop = (): void => {
    stopped = true;
    clearTimeout(renewal);
    clearTimeout(alarm);
  };

  const schedule = (endsAtMs: number): void => {
    if (stopped) return;
    const leftMs = Math.min(endsAtMs - performance.now(), LONGEST_TIMER_MS);
    clearTimeout(alarm);
    alarm = setTimeout(
      () =>
        onLoss(new LeaseLostError('the lease is about to expire, and was not renewed', graceMs)),
      leftMs - graceMs,
    );
    // At the policy's limit a renewal adds nothing, so the attempts crowd together and then cease.
    if (leftMs > 2 * graceMs) renewal = setTimeout(() => void attempt(endsAtMs), leftMs / 2);
  };
  const attempt = async (endsAtMs: number): Promise<void> => {
    const sentMs = performance.now();
    const lease = await renew().catch(() => undefined);
    if (!lease) schedule(endsAtMs);
    else if (lease.status === 'active')
      schedule(Math.max(endsAtMs, sentMs + (lease.expires_in_ms ?? 0)));
    else if (!stopped)
      onLoss(new LeaseLostError(`the lease has ended${lease.reason ? `: ${lease.reason}` : ''}`));
  };

  schedule(performance.now() + (first.expires_in_ms ?? 0));
  return stop;
}
