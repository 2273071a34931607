/** The ledger is not the one that this reader, or another writer, has read. Nothing may act on it. */
export class LedgerDamage extends Error {
  override readonly name = 'LedgerDamage';
}
