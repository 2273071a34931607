import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Json, type SigningKey, generateSigningKey, privateKeyToPem } from '@aegis/evidence';
import { STARTER_POLICY } from '@aegis/policy';
import { WRITERS, type ServiceName, createGenesis } from '@aegis/protocol';
import { saveFile, saveJson } from '@aegis/ledger/files';
import { STORE_DIR } from './nats/config.ts';
import type { CellPaths } from './paths.ts';
import { SERVICE_KEY_FILE } from './settings.ts';

const DEMO_TOKEN_TTL_MS = 300_000;

/**
 * Writes a new cell's keys, trust file and policy, and returns its first block. No service has
 * run before creation is complete, so whatever an interrupted attempt left is simply replaced.
 */
export function prepareGenesis(paths: CellPaths): Uint8Array {
  rmSync(join(paths.natsDir, STORE_DIR), { recursive: true, force: true });
  const serviceKeys = Object.fromEntries(
    WRITERS.map((name) => [name, newKey(join(paths.serviceDir(name), SERVICE_KEY_FILE))]),
  ) as Record<ServiceName, SigningKey>;
  const newIdentity = (name: string): Json => ({
    keys: [newKey(paths.keyFile(name)).publicKey],
    groups: [],
  });
  const { trust, bytes } = createGenesis({
    serviceKeys,
    resources: {
      'aegis/policy': { source: STARTER_POLICY },
      'aegis/agents/demo': newIdentity('demo'),
      'aegis/operators/admin': newIdentity('admin'),
      'aegis/credentials/demo-token': { backend: 'token', ttl_ms: DEMO_TOKEN_TTL_MS },
    },
    nowMs: Date.now(),
  });
  saveJson(paths.trustFile, trust);
  saveFile(paths.policyFile, STARTER_POLICY);
  return bytes;
}

function newKey(file: string): SigningKey {
  const key = generateSigningKey();
  saveFile(file, privateKeyToPem(key));
  return key;
}
