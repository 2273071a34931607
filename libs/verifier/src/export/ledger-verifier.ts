import {
  blockLeaf,
  ChainHeads,
  EvidenceError,
  invalidLeaf,
  linkBlock,
  openBlock,
  sha256,
  type Block,
  type ChainRow,
  type Handover,
  type Trust,
} from '@aegis/evidence';
import { at, LedgerFault, type Place } from './fault.ts';
import { KeyBook } from './key-book.ts';
import { AEGIS, openCellCheckpoint } from './lineage.ts';
import { payloadOf } from './payloads.ts';
import type { LedgerState, Reading, SealedCheckpoint, StreamMessage } from './reading.ts';
import { Tree } from './tree.ts';
import { openWithheldBlock, type SparseBlock } from './withheld.ts';

/**
 * Checks a whole ledger a message at a time: every writer's chain and key, the tree, and each checkpoint.
 * It knows nothing of policy or votes. Once it has thrown, it must not be used again.
 */
export class LedgerVerifier {
  readonly tree: Tree;
  private readonly keys: KeyBook;
  private readonly chains = new Map<string, ChainRow>();
  private readonly heads: ChainHeads;

  /** @param state A `snapshot` to go on from. */
  constructor(
    private readonly trust: Trust,
    state?: LedgerState,
  ) {
    this.keys = new KeyBook(trust, state);
    for (const { writer, heads, issued_at } of state?.chains ?? [])
      this.chains.set(writer, { heads: [...heads], timeMs: Date.parse(issued_at) });
    this.heads = new ChainHeads(trust, this.chains);
    this.tree = new Tree(state && { sealed: state.sealed, unsealed: state.unsealed });
  }

  /** The sequence of the last message read. */
  get size(): number {
    return this.tree.size;
  }

  get lineage(): readonly Handover[] {
    return this.keys.lineage;
  }

  snapshot(): LedgerState {
    const chains = [...this.chains].map(([writer, { heads, timeMs }]) => ({
      writer,
      heads: [...heads],
      issued_at: new Date(timeMs).toISOString(),
    }));
    return { ...this.keys.snapshot(), ...this.tree.snapshot(), chains };
  }

  /** Where the writer's next message would stand. */
  placeOf(writer: string): Place {
    return {
      sequence: this.size + 1,
      writer,
      seqNumber: (this.chains.get(writer)?.heads.at(-1)?.[0] ?? 0) + 1,
    };
  }

  /** @throws LedgerFault if the ledger is cut or forked, or a checkpoint is false. */
  read({ sequence, writer, bytes }: StreamMessage): Reading {
    return this.take(
      sequence,
      writer,
      (key) => openBlock(bytes, key),
      () => sha256(bytes),
    );
  }

  readWithheld(sequence: number, writer: string, block: unknown): Reading<SparseBlock> {
    return this.take(
      sequence,
      writer,
      (key) => openWithheldBlock(block, key),
      () => '',
    );
  }

  /** Takes a message of which only the hash is known, as one that counts for nothing. */
  readHash(sequence: number, writer: string, hash: string): Reading {
    const refuse = (): never => {
      throw new EvidenceError('structure', 'it is withheld');
    };
    return this.take<Block>(sequence, writer, refuse, () => hash);
  }

  /** Checks that a note is the AEGIS key's checkpoint of exactly the messages read. */
  openHead(note: string): SealedCheckpoint {
    return at({ sequence: this.size }, () => {
      const checkpoint = openCellCheckpoint(note, this.trust, [this.keys.keyOf(AEGIS) ?? '']);
      if (checkpoint.size !== this.size)
        throw new EvidenceError(
          'certificate',
          `the messages end here, and the checkpoint covers ${checkpoint.size}`,
        );
      if (checkpoint.root !== this.tree.rootAt(this.size))
        throw new EvidenceError('certificate', 'the checkpoint is not that of these messages');
      return { ...checkpoint, note };
    });
  }

  private take<Opened extends SparseBlock>(
    sequence: number,
    writer: string,
    open: (key: string) => Opened,
    hash: () => string,
  ): Reading<Opened> {
    const place = this.placeOf(writer);
    if (sequence !== place.sequence)
      throw new LedgerFault(
        'chain',
        { sequence: place.sequence },
        `it is missing: message ${sequence} stands in its place`,
      );
    const key = this.keys.keyOf(writer);
    const opened = this.open(writer, key, open);
    if (sequence === 1) this.checkGenesis(place, opened);
    const problem = opened instanceof EvidenceError ? opened : at(place, () => this.link(opened));
    const reading: Reading<Opened> =
      opened instanceof EvidenceError || problem
        ? { problem, key, leaf: invalidLeaf(writer, hash()), needed: [] }
        : { block: opened, key, leaf: blockLeaf(opened.certificateText), needed: [] };
    at(place, () => this.learn(reading));
    this.tree.add(reading.leaf);
    return reading;
  }

  private link({ certificate }: SparseBlock): EvidenceError | undefined {
    const problem = linkBlock(certificate, this.heads, this.keys.quarantined);
    return problem === undefined ? undefined : new EvidenceError('chain', problem);
  }

  private open<Opened extends SparseBlock>(
    writer: string,
    key: string | undefined,
    open: (key: string) => Opened,
  ): Opened | EvidenceError {
    if (key === undefined) return new EvidenceError('signature', 'no writer has that subject');
    try {
      const block = open(key);
      return this.heads.belongsTo(writer, block.certificate)
        ? block
        : new EvidenceError('certificate', 'it belongs to another chain');
    } catch (error) {
      if (error instanceof EvidenceError) return error;
      throw error;
    }
  }

  private checkGenesis(place: Place, opened: SparseBlock | EvidenceError): void {
    const isBlock = !(opened instanceof EvidenceError);
    if (isBlock && opened.certificate.head_hash === this.trust.genesis) return;
    const check = isBlock ? 'certificate' : opened.check;
    throw new LedgerFault(check, place, `it is not the first block of cell ${this.trust.cell}`);
  }

  private learn(reading: Reading<SparseBlock>): void {
    const { block, key = '', needed } = reading;
    block?.events.forEach((event, index) => {
      const writer = block.certificate.agent_id;
      const isFirst = this.size === 0 && index === 0;
      const isCheckpoint = writer === AEGIS && event.type === 'checkpoint.sealed';
      if (!('payload' in event)) {
        if (isFirst || isCheckpoint)
          throw new EvidenceError('structure', `${event.type} cannot be withheld`);
        return;
      }
      if (isFirst) this.keys.create(event.payload);
      else if (isCheckpoint) reading.checkpoint = this.seal(event.payload, key);
      else if (!this.keys.read(writer, event.type, event.payload)) return;
      needed.push(index);
    });
  }

  private seal(payload: string, key: string): SealedCheckpoint {
    const { note } = payloadOf(payload);
    if (typeof note !== 'string')
      throw new EvidenceError('structure', 'its checkpoint has no note');
    const checkpoint = openCellCheckpoint(note, this.trust, [key]);
    this.tree.seal(checkpoint);
    return { ...checkpoint, note };
  }
}
