import { redemptionProblem, unavailable } from '@aegis/protocol';
import type { Handler } from '../call.ts';
import { onceEntry } from './entry.ts';

/** The AEGIS-key signer decides who spends the permit. A resend of the winning request wins again. */
export const redeem: Handler<'redeem'> = (call, parts) => {
  const { cell, capture, runtime } = parts;
  const { request, hash, visit } = call;
  const problem = (): Error | undefined => redemptionProblem(cell, request, runtime.nowMs());
  return {
    entry: onceEntry(call, parts, () => !problem()),
    answer: async () => {
      await capture.hold(request.release, visit, () => problem() !== undefined);
      const redeemed = cell.past.releases.get(request.release)?.redeemed;
      if (redeemed?.redemption === hash && redeemed.by === visit.identity.name)
        return { redeemed: true, at: redeemed.at };
      throw problem() ?? unavailable('the AEGIS-key signer has not ruled on the redemption yet');
    },
  };
};
