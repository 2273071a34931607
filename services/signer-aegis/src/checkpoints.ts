import {
  appendLeaf,
  blockLeaf,
  invalidLeaf,
  rangeRoot,
  sha256,
  signCheckpoint,
  type Block,
  type CompactRange,
} from '@aegis/evidence';
import type { Keyring } from '@aegis/ledger';
import {
  LedgerDamage,
  Slot,
  type Draft,
  type EventHandlers,
  type LedgerMessage,
  type Store,
} from '@aegis/protocol';

const INTERVAL_MS = 1000;

/** Folds every message of the stream into one RFC 6962 tree, and signs its head. */
export class Checkpoints {
  private readonly state: Slot<{ tree: CompactRange; unsealed: boolean; sealedMs: number }>;

  constructor(
    private readonly cell: string,
    store: Store,
    private readonly keys: Keyring,
  ) {
    this.state = new Slot(store, 'checkpoints', {
      tree: { size: 0, hashes: [] },
      unsealed: false,
      sealedMs: 0,
    });
  }

  get wakeAtMs(): number {
    const { unsealed, sealedMs } = this.state.value;
    return unsealed ? sealedMs + INTERVAL_MS : Infinity;
  }

  readonly on: EventHandlers = {
    'checkpoint.sealed': (_, { timeMs }) => {
      this.state.value.sealedMs = timeMs;
    },
  };

  add({ sequence, writer, bytes }: LedgerMessage, block: Block | undefined): void {
    const state = this.state.value;
    if (sequence !== state.tree.size + 1) {
      throw new LedgerDamage(`the ledger is cut: message ${state.tree.size + 1} is missing`);
    }
    appendLeaf(
      state.tree,
      block ? blockLeaf(block.certificateText) : invalidLeaf(writer, sha256(bytes)),
    );
    // A checkpoint of everything before it needs no checkpoint of its own, or an idle cell would grow.
    const sealsAll =
      writer === 'signer-aegis' &&
      block?.certificate.block.read.sequence === sequence - 1 &&
      block.events.every(({ type }) => type === 'checkpoint.sealed');
    state.unsealed = !sealsAll;
    this.state.save();
  }

  *decide(nowMs: number): Iterable<Draft> {
    if (nowMs < this.wakeAtMs) return;
    const { tree } = this.state.value;
    const note = signCheckpoint(
      { origin: `aegis/${this.cell}`, size: tree.size, root: rangeRoot(tree) },
      this.keys.current,
    );
    yield { type: 'checkpoint.sealed', payload: { note } };
  }
}
