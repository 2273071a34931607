import { generateSigningKey, signingKeyFromSeed, type SigningKey } from '@aegis/evidence';
import { custodySealingKey, endorsementText, type Answers, type Cell } from '@aegis/protocol';
import type { Shelf } from './files/shelf.ts';
import { SettingsError } from './settings.ts';

const PREFIX = 'key-';

/** A service's first key and those that it has made since. The ledger says which one signs. */
export class Keyring {
  private readonly keys = new Map<string, SigningKey>();

  constructor(
    private readonly service: string,
    private readonly cell: Cell,
    first: SigningKey,
    private readonly shelf: Shelf,
  ) {
    this.keys.set(first.publicKey, first);
    for (const name of shelf.keys()) {
      if (!name.startsWith(PREFIX)) continue;
      const key = signingKeyFromSeed(shelf.get(name) as string);
      this.keys.set(key.publicKey, key);
    }
  }

  get current(): SigningKey {
    return this.at(Infinity);
  }

  /** The key that was this service's at a place in the stream. */
  at(sequence: number): SigningKey {
    const key = this.keys.get(this.cell.roster.keyOf(this.service, sequence) ?? '');
    if (!key)
      throw new SettingsError(
        `the ledger names a key for ${this.service} that this service does not have`,
      );
    return key;
  }

  all(): SigningKey[] {
    return [...this.keys.values()];
  }

  /** Offers a successor, which is saved before anyone can name it. Asking twice makes only one. */
  next(): Answers['next_key'] {
    let key = this.all().find(({ publicKey }) => !this.cell.roster.hasEverUsed(publicKey));
    if (!key) {
      key = generateSigningKey();
      this.shelf.set(PREFIX + key.publicKey, key.seed);
      this.keys.set(key.publicKey, key);
    }
    const keys = { key: key.publicKey, sealing_key: custodySealingKey(key).publicKey };
    const endorsement = this.current.sign(endorsementText(this.cell.id, this.service, keys));
    return { ...keys, endorsement };
  }
}
