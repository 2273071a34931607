import { join } from 'node:path';
import { type KeyPair, createAccount, createOperator } from '@nats-io/jwt';
import { loadJson, saveJson } from '@aegis/ledger/files';

/** The nkeys behind a cell's NATS identities. */
export interface Seeds {
  operator: Nkey;
  /** The scoped signing key of the agents' account. */
  agentIssuer: Nkey;
  accounts: Record<string, Nkey>;
}

/** The public key is stored too, because deriving it takes the library milliseconds. */
export interface Nkey {
  seed: string;
  publicKey: string;
}

export const seedsFile = (natsDir: string): string => join(natsDir, 'seeds.json');

/** Loads the seeds, first making and saving any that are missing. */
export function ensureSeeds(natsDir: string, accounts: readonly string[]): Seeds {
  const seeds = (loadJson(seedsFile(natsDir)) as Seeds | undefined) ?? {
    operator: toNkey(createOperator()),
    agentIssuer: toNkey(createAccount()),
    accounts: {},
  };
  const missing = accounts.filter((name) => !(name in seeds.accounts));
  for (const name of missing) seeds.accounts[name] = toNkey(createAccount());
  if (missing.length > 0) saveJson(seedsFile(natsDir), seeds);
  return seeds;
}

export function accountKey(seeds: Seeds, account: string): Nkey {
  const key = seeds.accounts[account];
  if (!key) throw new RangeError(`There is no NATS account named ${account}.`);
  return key;
}

function toNkey(pair: KeyPair): Nkey {
  return { seed: Buffer.from(pair.getSeed()).toString(), publicKey: pair.getPublicKey() };
}
