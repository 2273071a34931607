import {
  canonicalJson,
  genesisHash,
  parseTrust,
  randomHex,
  sealBlock,
  type Json,
  type SigningKey,
  type Trust,
} from '@aegis/evidence';
import { checkConfigChanges } from './config-check.ts';
import { Configuration } from './configuration.ts';
import { custodySealingKey } from './custody-key.ts';
import type { Payload } from './events.ts';
import { WRITERS, type ServiceName } from './services.ts';

export interface GenesisInput {
  serviceKeys: Record<ServiceName, SigningKey>;
  /** The first configuration: policy, operators and whatever else belongs under `aegis/`. */
  resources: Record<string, Json>;
  nowMs: number;
}

/** A new cell's first block, which opens the AEGIS-key signer's chain, and the trust file that pins it. */
export function createGenesis({ serviceKeys, resources, nowMs }: GenesisInput): {
  trust: Trust;
  bytes: Uint8Array;
} {
  const changes = Object.entries(resources).map(([set, document]) => ({ set, document }));
  const problems = checkConfigChanges(new Configuration(), changes, nowMs);
  if (problems.length > 0)
    throw new Error(`the first configuration is refused: ${problems.join('; ')}`);

  const payload: Payload<'cell.created'> = {
    writers: Object.fromEntries(WRITERS.map((name) => [name, serviceKeys[name].publicKey])),
    custody_sealing_key: custodySealingKey(serviceKeys.custody).publicKey,
    resources,
  };
  const chain = {
    chain_id: randomHex(16),
    agent_id: 'signer-aegis',
    created_at: new Date(nowMs).toISOString(),
  };
  const { block, bytes } = sealBlock(
    {
      chain,
      count: 0,
      head: genesisHash(chain),
      issuedAt: chain.created_at,
      nonce: randomHex(8),
      read: { sequence: 0, heads: {} },
      events: [{ type: 'cell.created', payload: canonicalJson(payload) }],
    },
    serviceKeys['signer-aegis'],
  );
  const trust = parseTrust({
    format: 'aegis-trust/1',
    cell: chain.chain_id,
    created_at: chain.created_at,
    genesis: block.certificate.head_hash,
    keys: {
      cortex: serviceKeys['signer-cortex'].publicKey,
      aegis: serviceKeys['signer-aegis'].publicKey,
    },
    custody_sealing_key: payload.custody_sealing_key,
    lineage: [],
  });
  return { trust, bytes };
}
