import type { Health } from '@aegis/ledger';
import {
  DEFAULT_ROLES,
  isoTime,
  Refusal,
  SERVICES,
  unavailable,
  WRITERS,
  type ConsoleAnswers,
} from '@aegis/protocol';
import type { Call, Handler, Parts, Plan } from '../call.ts';
import { inboxOf } from '../inbox.ts';
import { onceEntry } from './entry.ts';

const HEALTH_TIMEOUT_MS = 1000;
const LISTED = 1000;

export const CONSOLE_HANDLERS: { [Kind in keyof ConsoleAnswers]: Handler<Kind> } = {
  invite: lend,
  sign_in: lend,

  sign_out: (call, parts) => {
    const ended = parts.cell.lentKeys.endedBy(
      call.request,
      call.visit.envelope,
      parts.runtime.nowMs(),
    ).length;
    return { entry: onceEntry(call, parts, () => ended > 0), answer: () => ({ ended }) };
  },

  sign_ins: (_, { cell, runtime }) => ({
    answer: () => ({
      sign_ins: cell.lentKeys
        .live(runtime.nowMs())
        .filter(({ via }) => via === 'browser')
        .slice(-LISTED)
        .map(({ agent, key, openedMs, expiresMs }) => ({
          operator: agent,
          key,
          opened_at: isoTime(openedMs),
          expires_at: isoTime(expiresMs),
        })),
    }),
  }),

  whoami: ({ visit: { identity, envelope } }, { cell, runtime }) => ({
    answer: () => {
      const lent = identity.via && cell.lentKeys.get(envelope);
      return {
        operator: identity.name,
        roles: identity.roles ?? DEFAULT_ROLES,
        expires_at: lent && isoTime(lent.expiresMs),
        trust: runtime.parts.trust,
      };
    },
  }),

  inbox: (_, { capture, cell }) => ({ answer: () => inboxOf(cell, capture) }),

  health: (_, { bus, capture }) => ({
    answer: async () => ({
      services: await Promise.all(
        (capture.hasSwarm ? WRITERS : SERVICES).map(async (name) => {
          // A capture that is not ready refuses every request.
          if (name === 'capture') return { name, ready: true };
          const { ready, reason } = await bus
            .call<Health>(name, 'health', {}, HEALTH_TIMEOUT_MS)
            .catch(() => ({ ready: false, reason: 'it does not answer' }));
          return { name, ready, reason };
        }),
      ),
    }),
  }),
};

/** The answer comes from what the fold made of the request, so of two that race for a link only one gets it. */
function lend(call: Call<'invite' | 'sign_in'>, parts: Parts): Plan<{ expires_at: string }> {
  const { request, visit } = call;
  const { agent, key } = visit.envelope;
  const { lentKeys } = parts.cell;
  const problem = (): string | undefined =>
    lentKeys.problemWith(request, visit.envelope, parts.runtime.nowMs());
  return {
    entry: onceEntry(call, parts, () => !problem()),
    answer: () => {
      const lent = lentKeys.get({ agent, key: request.key });
      const isOurs =
        request.kind === 'invite'
          ? lent?.via === 'link' && lent.lender === key
          : lentKeys.get(visit.envelope)?.spentOn === request.key;
      if (lent && isOurs) return { expires_at: isoTime(lent.expiresMs) };
      const why = problem();
      throw why ? new Refusal('conflict', why) : unavailable('the key was not lent');
    },
  };
}
