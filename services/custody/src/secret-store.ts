import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fromHex, keyedHash, seal, unseal, type SigningKey } from '@aegis/evidence';
import { saveDurably } from '@aegis/ledger';
import { SECRET_SALT_LENGTH, secretVersion } from '@aegis/protocol';

/** Stored secrets, one encrypted file for each version. Unlike the index, this cannot be rebuilt. */
export class SecretStore {
  private readonly key: Uint8Array;

  constructor(
    private readonly dir: string,
    custodyKey: SigningKey,
  ) {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    this.key = fromHex(keyedHash(custodyKey.seed, 'aegis stored secrets'));
  }

  save(credential: string, salted: string): void {
    const file = this.file(credential, secretVersion(credential, salted));
    saveDurably(file, seal(this.key, salted, credential));
  }

  has(credential: string, version: string): boolean {
    return existsSync(this.file(credential, version));
  }

  read(credential: string, version: string): string | undefined {
    if (!this.has(credential, version)) return undefined;
    const sealed = readFileSync(this.file(credential, version), 'utf8');
    return unseal(this.key, sealed, credential).slice(SECRET_SALT_LENGTH);
  }

  remove(credential: string, version: string): void {
    rmSync(this.file(credential, version), { force: true });
  }

  /** Bound to the name too, so that one credential cannot be pointed at another's value. */
  private file(credential: string, version: string): string {
    return join(this.dir, secretVersion(credential, version));
  }
}
