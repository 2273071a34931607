import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fromHex, keyedHash, seal, unseal, type SigningKey } from '@aegis/evidence';
import type { Keyring } from '@aegis/ledger';
import { makeDir, saveFile } from '@aegis/ledger/files';
import { SECRET_SALT_LENGTH, secretVersion } from '@aegis/protocol';
import { unlessInvalid } from './unless-invalid.ts';

/**
 * Stored secrets, one file for each version: the public half of the custody key that it is encrypted
 * under, a space, and the sealed value. Unlike the index, this cannot be rebuilt.
 */
export class SecretStore {
  private resealedFor: SigningKey | undefined;

  constructor(
    private readonly dir: string,
    private readonly keys: Pick<Keyring, 'current' | 'all'>,
  ) {
    makeDir(dir);
  }

  save(credential: string, salted: string): void {
    this.write(fileName(credential, secretVersion(credential, salted)), salted);
  }

  has(credential: string, version: string): boolean {
    return existsSync(join(this.dir, fileName(credential, version)));
  }

  read(credential: string, version: string): string | undefined {
    if (!this.has(credential, version)) return undefined;
    return this.open(fileName(credential, version))?.salted.slice(SECRET_SALT_LENGTH);
  }

  remove(credential: string, version: string): void {
    rmSync(join(this.dir, fileName(credential, version)), { force: true });
  }

  /** So that a retired key opens nothing. */
  resealIfRotated(): void {
    const { current } = this.keys;
    if (this.resealedFor === current) return;
    for (const name of readdirSync(this.dir).filter((file) => /^[0-9a-f]{64}$/.test(file))) {
      const opened = this.open(name);
      if (opened && opened.key !== current) this.write(name, opened.salted);
    }
    this.resealedFor = current;
  }

  private write(name: string, salted: string): void {
    const { current } = this.keys;
    saveFile(join(this.dir, name), `${current.publicKey} ${seal(fileKey(current), salted, name)}`);
  }

  /** Undefined for a file that is damaged, or under a key that custody no longer has. */
  private open(name: string): { key: SigningKey; salted: string } | undefined {
    const [publicKey, sealed = ''] = readFileSync(join(this.dir, name), 'utf8').split(' ');
    const key = this.keys.all().find((one) => one.publicKey === publicKey);
    return key && unlessInvalid(() => ({ key, salted: unseal(fileKey(key), sealed, name) }));
  }
}

/** Bound to the name too, so that one credential cannot be pointed at another's value. */
function fileName(credential: string, version: string): string {
  return secretVersion(credential, version);
}

function fileKey({ seed }: SigningKey): Uint8Array {
  return fromHex(keyedHash(seed, 'aegis stored secrets'));
}
