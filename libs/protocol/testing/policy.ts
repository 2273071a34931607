import type { Change } from '@aegis/policy';
import { POLICY_RESOURCE } from '../src/index.ts';

export interface PolicyParts {
  tiers?: Record<string, object>;
  /** Tried before the others. */
  rules?: object[];
  limits?: object[];
  risk?: object;
}

/**
 * A policy in which each tier rules the resources under its own name: `dev` needs only the lenses and
 * `prod` one person too. `admin` alone changes the configuration.
 */
export function testPolicy({ tiers, rules = [], ...rest }: PolicyParts = {}): string {
  const allTiers = { dev: {}, prod: { people: 1 }, ...tiers };
  const credentials = ['demo-token', 'stored'];
  return JSON.stringify({
    version: 1,
    tiers: allTiers,
    rules: [
      ...rules,
      ...Object.keys(allTiers).map((tier) => ({
        name: tier,
        resources: `${tier}/**`,
        credentials,
        tier,
      })),
      { name: 'administration', who: 'admin', resources: 'aegis/**', tier: 'dev' },
    ],
    ...rest,
  });
}

export function policyChange(parts?: PolicyParts): Change {
  return { set: POLICY_RESOURCE, document: { source: testPolicy(parts) } };
}
