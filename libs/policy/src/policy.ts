import { readPolicyFile } from './file/read.ts';
import { limitsFor, type Limit } from './limits.ts';
import { ResourceIndex } from './resource-index.ts';
import { judge, mayRead, sensitiveParams, type Rule } from './rules.ts';
import { linkTiers } from './tiers.ts';
import type { Policy } from './types.ts';

/**
 * Compiles a policy file, or throws a `PolicyError` that lists its mistakes.
 * @param registered The users' own lenses that exist. Without it, a tier may name any.
 */
export function compilePolicy(source: string, registered?: readonly string[]): Policy {
  const file = readPolicyFile(source, registered);
  const tiers = linkTiers(file.tiers);
  const rules = new ResourceIndex<Rule>(
    file.rules.map((rule) => ({
      ...rule,
      tier: rule.tier === undefined ? undefined : tiers.get(rule.tier),
    })),
  );
  const limits = new ResourceIndex<Limit>(file.limits);
  return {
    judge: (subject) => judge(rules, subject),
    limitsFor: (subject) => limitsFor(limits, subject),
    risk: { burst: file.risk.burst, reach: file.risk.reach, raiseAt: file.risk.raise_at },
    ownLenses: [...new Set([...tiers.values()].flatMap((tier) => tier.ownLenses))],
    sensitiveParams: (subject) => sensitiveParams(rules, subject),
    mayRead: (principal, resource) => mayRead(rules, principal, resource),
  };
}
