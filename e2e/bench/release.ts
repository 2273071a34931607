import { join } from 'node:path';
import type { AegisClient } from '@aegis/sdk';
import { Fleet } from './fleet.ts';
import { measure, quantile, round, typical, type Measurement } from './load.ts';
import type { Settings, Suite } from './suite.ts';
import { startVault } from './vault.ts';

const AGENTS = 100;
const IN_FLIGHT = 256;
const WARM_UP_SECONDS = 5;

type Call = (worker: number) => Promise<unknown>;

/** Releases with a leased token, beside Vault creating leased tokens. The sides take turns. */
export const release: Suite = async (settings) => {
  const vault = await startVault(join(settings.dir, 'vault'));
  try {
    const fleet = await Fleet.start(join(settings.dir, 'cell'), AGENTS);
    try {
      const sides = {
        vault: () => vault.createToken(),
        nats: releaseWithToken(await fleet.connect('nats')),
        http: releaseWithToken(await fleet.connect('http')),
      };
      return {
        vault_version: vault.version,
        agents: AGENTS,
        in_flight: IN_FLIGHT,
        ...(await compare(sides, settings)),
      };
    } finally {
      await fleet.stop();
    }
  } finally {
    await vault.stop();
  }
};

/** `release` resolves only once it has checked the permit and unsealed the token. */
export function releaseWithToken(clientOf: (worker: number) => AegisClient): Call {
  let count = 0;
  return (worker) =>
    clientOf(worker).release({
      action: 'deploy',
      resource: `dev/service-${worker}`,
      params: { version: ++count, region: 'eu-west-1' },
      credential: 'demo-token',
    });
}

async function compare(
  sides: Record<'vault' | 'nats' | 'http', Call>,
  { rounds, seconds, progress }: Settings,
): Promise<object> {
  const names = ['vault', 'nats', 'http'] as const;
  const results = {
    vault: [] as Measurement[],
    nats: [] as Measurement[],
    http: [] as Measurement[],
  };
  for (const name of names) await measure(IN_FLIGHT, WARM_UP_SECONDS, sides[name]);
  for (let turn = 1; turn <= rounds; turn++) {
    for (const name of names) {
      const result = await measure(IN_FLIGHT, seconds, sides[name]);
      results[name].push(result);
      progress(`round ${turn}, ${name}: ${result.per_second}/s`);
    }
  }
  const ratios = (name: 'nats' | 'http'): number[] =>
    results[name].map(({ per_second }, turn) =>
      round(per_second / (results.vault[turn]?.per_second ?? NaN)),
    );
  return {
    ratio: quantile(ratios('nats'), 0.5),
    ratio_by_round: ratios('nats'),
    http_ratio: quantile(ratios('http'), 0.5),
    http_ratio_by_round: ratios('http'),
    vault: typical(results.vault),
    aegis: typical(results.nats),
    aegis_http: typical(results.http),
    vault_alone: await measure(1, 2, sides.vault),
    aegis_alone: await measure(1, 2, sides.nats),
  };
}
