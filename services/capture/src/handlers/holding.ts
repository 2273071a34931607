import { BOUNDS, Refusal, tetherId, unavailable, type LeaseAnswer } from '@aegis/protocol';
import type { Call, Handler, Parts, Plan } from '../call.ts';
import { onceEntry } from './entry.ts';

export const tether: Handler<'tether'> = (call, parts) => {
  const { capture, runtime } = parts;
  const { identity, envelope } = call.visit;
  if (capture.workload.tethersOf(identity.name) >= BOUNDS.tethersPerAgent) {
    throw new Refusal(
      'overloaded',
      `${identity.name} holds ${BOUNDS.tethersPerAgent} tethers already`,
      { retry_after_ms: 5000 },
    );
  }
  return {
    entry: onceEntry(call, parts),
    answer: () => ({
      tether: tetherId(envelope.signature, call.item),
      sequence: runtime.cursor.ownSequence,
    }),
  };
};

/** Closing one that is gone, or is another agent's, does nothing. */
export const untether: Handler<'untether'> = (call, parts) => {
  const id = call.request.tether;
  const isGone = (): boolean =>
    parts.cell.controls.tethers.get(id)?.agent !== call.visit.identity.name;
  return {
    entry: onceEntry(call, parts, () => !isGone()),
    answer: async () => {
      await parts.capture.hold(id, call.visit, isGone);
      if (!isGone()) throw unavailable('the AEGIS-key signer has not severed the tether yet');
      return { closed: true };
    },
  };
};

/** Custody decides, once it has read the request. */
export function renewOrGiveBack(
  call: Call<'renew' | 'give_back'>,
  parts: Parts,
): Plan<LeaseAnswer> {
  const { views, custody, runtime } = parts;
  const { release } = call.request;
  const found = views.findFor(call.visit.identity, release);
  if (!('ending' in found) || found.ending.outcome !== 'permitted') {
    throw new Refusal('conflict', `release ${release} is not permitted, so it has no lease`);
  }
  if (found.agent !== call.visit.identity.name) {
    throw new Refusal(
      'forbidden',
      `the lease is ${found.agent}'s; an operator ends it with \`aegis revoke\``,
    );
  }
  return {
    entry: onceEntry(call, parts),
    answer: async () => {
      const lease = await custody.collect({ release }, runtime.cursor.ownSequence);
      if (lease.status === 'pending') throw unavailable('custody has not answered');
      return lease;
    },
  };
}
