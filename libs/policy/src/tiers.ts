import { HOUR_MS, MINUTE_MS } from './duration.ts';
import type { Matcher } from './patterns.ts';
import type { Principal, Tier } from './types.ts';

/** Those of a tier that names none. */
export const LENSES = ['policy', 'limits', 'risk'];
/** The swarm's name as a lens, and as the requester of its plans. */
export const SWARM = 'swarm';
export const BUILT_IN_LENSES = [...LENSES, SWARM];
const DEFAULT_VETO = ['policy', 'limits'];

/** A tier as the file gives it, with durations in milliseconds. */
export interface TierSettings {
  lenses: readonly string[];
  approvals?: number | undefined;
  veto?: readonly string[] | undefined;
  people: number;
  approvers: Matcher<Principal>;
  escalate?: string | undefined;
  expires?: number | undefined;
  permit?: number | undefined;
  renew?: number | undefined;
}

/** Where a refused release goes, so that the policy lens records its denial. */
export const REFUSED_TIER = /* @__PURE__ */ toTier('refused', {
  lenses: ['policy'],
  people: 0,
  approvers: () => false,
});

/** For what an observing rule denies and no later rule speaks of, so that limits and lenses still bind. */
export const OBSERVING_TIER = /* @__PURE__ */ toTier('observing', {
  lenses: LENSES,
  people: 0,
  approvers: () => false,
});

export function linkTiers(settings: Record<string, TierSettings>): Map<string, Tier> {
  const entries = Object.entries(settings);
  const tiers = new Map(entries.map(([name, tier]) => [name, toTier(name, tier)]));
  for (const [name, tier] of tiers) {
    const target = settings[name]?.escalate;
    if (target !== undefined) tier.escalate = tiers.get(target);
  }
  return tiers;
}

function toTier(name: string, settings: TierSettings): Tier {
  const { people, approvers } = settings;
  const swarm = settings.lenses.includes(SWARM);
  const lenses = settings.lenses.filter((lens) => lens !== SWARM);
  return {
    name,
    lenses,
    ownLenses: lenses.filter((lens) => !LENSES.includes(lens)),
    swarm,
    approvals: settings.approvals ?? lenses.length,
    veto: settings.veto ?? DEFAULT_VETO.filter((lens) => lenses.includes(lens)),
    people,
    mayApprove: (principal) => principal.kind === 'operator' && approvers(principal),
    escalate: undefined,
    expiresMs: settings.expires ?? (people > 0 || swarm ? HOUR_MS : 30_000),
    permitMs: settings.permit ?? 5 * MINUTE_MS,
    renewMs: settings.renew ?? 12 * 60 * MINUTE_MS,
  };
}
