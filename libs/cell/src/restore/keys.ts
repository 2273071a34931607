import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { privateKeyFromPem, type Trust } from '@aegis/evidence';
import { WRITERS } from '@aegis/protocol';
import type { LedgerState } from '@aegis/verifier/export';
import { CellError } from '../error.ts';
import { shelfOf } from '../orders.ts';
import type { CellPaths } from '../paths.ts';
import { SERVICE_KEY_FILE } from '../settings.ts';

/** No copy of the ledger holds a private key, and the cell cannot run without those that it names. */
export function checkKeys(paths: CellPaths, trust: Trust, end: LedgerState): void {
  if (end.lineage.length < trust.lineage.length) {
    throw new CellError(
      'not_restorable',
      `The copy ends before a signer's key was rotated, and would put the retired key back in force. Use a later copy.`,
    );
  }
  const inForce = new Map(end.keys);
  const lacking = WRITERS.filter((service) => {
    const file = join(paths.serviceDir(service), SERVICE_KEY_FILE);
    if (!existsSync(file)) return true;
    const key = inForce.get(service);
    if (key === undefined || privateKeyFromPem(readFileSync(file, 'utf8')).publicKey === key)
      return false;
    // A later key is shelved under a name that ends in its public half.
    return !shelfOf(paths, service)
      .keys()
      .some((name) => name.endsWith(key));
  });
  if (lacking.length === 0) return;
  throw new CellError(
    'not_restorable',
    `This folder lacks the key in force for ${lacking.join(', ')}. Put back each one's ${SERVICE_KEY_FILE} and shelf/ under services/, from a backup made after its last rotation.`,
  );
}
