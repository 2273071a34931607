import type { Block } from '@aegis/evidence';

const CACHE_BYTES = 4 << 20;
/** A block's hashes and tree, for each of its events. */
const EVENT_OVERHEAD_BYTES = 300;

/** Blocks by stream sequence: the recent ones from memory, the rest from the ledger. */
export class BlockCache {
  private readonly blocks = new Map<number, { block: Block; bytes: number }>();
  private readonly loading = new Map<number, Promise<Block>>();
  private bytes = 0;

  constructor(private readonly load: (sequence: number) => Promise<Block>) {}

  add(sequence: number, block: Block): void {
    const bytes = block.events.reduce(
      (total, { payload }) => total + payload.length + EVENT_OVERHEAD_BYTES,
      block.certificateText.length * 3,
    );
    this.blocks.set(sequence, { block, bytes });
    this.bytes += bytes;
    if (this.bytes <= CACHE_BYTES) return;
    // Many at a time, because each new iterator has to step over the entries deleted before.
    for (const [oldest, entry] of this.blocks) {
      if (this.bytes <= CACHE_BYTES / 2 || oldest === sequence) break;
      this.blocks.delete(oldest);
      this.bytes -= entry.bytes;
    }
  }

  get(sequence: number): Block | Promise<Block> {
    return this.blocks.get(sequence)?.block ?? this.loading.get(sequence) ?? this.fetch(sequence);
  }

  private fetch(sequence: number): Promise<Block> {
    const loading = this.load(sequence)
      .then((block) => {
        this.add(sequence, block);
        return block;
      })
      .finally(() => this.loading.delete(sequence));
    this.loading.set(sequence, loading);
    return loading;
  }
}
