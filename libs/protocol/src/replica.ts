import {
  EvidenceError,
  linkBlock,
  openBlock,
  type Block,
  type EventText,
  type Quarantine,
  type Trust,
} from '@aegis/evidence';
import { Cell, type Indexing } from './cell.ts';
import { Chains } from './chains.ts';
import { decodePayload, type EventHandlers, type EventType, type Recorded } from './events.ts';
import { LedgerDamage } from './ledger-damage.ts';
import { lensOf } from './services.ts';
import type { Store } from './store.ts';

export interface LedgerMessage {
  sequence: number;
  /** The last token of the subject that it was published on. */
  writer: string;
  bytes: Uint8Array;
}

export interface ReplicaOptions {
  follows: readonly string[];
  indexed: Indexing;
  /** Passes over releases that change neither state nor controls. The reader then never knows of them. */
  bystander?: boolean | undefined;
  /** Told of each message or event that counts for nothing. */
  onSkipped(sequence: number, why: string): void;
}

/** A request that changes state or controls names one of these, unless it spells it with an escape. */
const MAY_CHANGE_THE_CELL = /changes|operation|tether|\\u/;

type Handler = (payload: unknown, recorded: Recorded) => void;

/** One reader's verified copy of the ledger: checks each message, then folds its events. */
export class Replica {
  readonly cell: Cell;
  readonly chains: Chains;
  private readonly handlers = new Map<string, Handler[]>();

  private readonly quarantine: Quarantine = {
    has: (writer) => this.cell.roster.isQuarantined(lensOf(writer) ?? ''),
    add: (writer) => this.cell.quarantine(lensOf(writer) ?? ''),
  };

  constructor(
    private readonly trust: Trust,
    store: Store,
    private readonly options: ReplicaOptions,
  ) {
    this.cell = new Cell(trust.cell, store, options);
    this.chains = new Chains(trust, store);
    this.listen(this.cell.on);
  }

  /** Handlers run after the fold's own. Events that nobody listens to are never parsed. */
  listen(handlers: EventHandlers): void {
    for (const [type, handler] of Object.entries(handlers)) {
      this.handlers.set(type, [...(this.handlers.get(type) ?? []), handler as Handler]);
    }
  }

  /**
   * Returns the block, or undefined for a message that was skipped.
   * @param own The block that this process sealed into exactly these bytes, which needs no verifying.
   * @throws LedgerDamage
   */
  read(message: LedgerMessage, own?: Block): Block | undefined {
    const { sequence, writer } = message;
    const block = own ?? this.verify(message);
    if (
      sequence === 1 ? !this.isGenesis(block) : this.cell.roster.keyOf('signer-aegis') === undefined
    ) {
      throw new LedgerDamage(
        `the ledger does not start with the first block of cell ${this.trust.cell}: it was cut or recreated`,
      );
    }
    if (typeof block === 'string') {
      this.options.onSkipped(sequence, block);
      return undefined;
    }

    const timeMs = Date.parse(block.certificate.issued_at);
    const problem = this.link(sequence, block);
    if (problem) {
      this.options.onSkipped(sequence, problem);
      return undefined;
    }

    block.events.forEach((event, index) => {
      const handlers = this.handlers.get(event.type);
      if (!handlers || (this.options.bystander && this.isRoutine(event))) return;
      const payload = decodePayload(writer, event as typeof event & { type: EventType });
      if (!payload) {
        this.options.onSkipped(
          sequence,
          `event ${index} is not a ${event.type} that ${writer} may write`,
        );
        return;
      }
      const recorded: Recorded = { writer, position: [sequence, index], timeMs };
      for (const handle of handlers) handle(payload, recorded);
    });
    return block;
  }

  /** The block, if its writer signed it for this cell; otherwise what is wrong with it. */
  verify({ sequence, writer, bytes }: LedgerMessage): Block | string {
    const key = sequence === 1 ? this.trust.keys.aegis : this.cell.roster.keyOf(writer, sequence);
    if (key === undefined) return 'no writer has that subject';
    try {
      const block = openBlock(bytes, key);
      return this.chains.belongsTo(writer, block.certificate)
        ? block
        : 'it belongs to another chain';
    } catch (error) {
      if (error instanceof EvidenceError) return error.message;
      throw error;
    }
  }

  private isRoutine({ type, payload }: EventText): boolean {
    return type === 'requests.received'
      ? !MAY_CHANGE_THE_CELL.test(payload)
      : type.startsWith('release.') && this.cell.open.size === 0;
  }

  private isGenesis(block: Block | string): boolean {
    return typeof block !== 'string' && block.certificate.head_hash === this.trust.genesis;
  }

  private link(sequence: number, { certificate }: Block): string | undefined {
    try {
      return linkBlock(certificate, this.chains, this.quarantine, this.options.follows);
    } catch (error) {
      if (!(error instanceof EvidenceError)) throw error;
      throw new LedgerDamage(
        `the ledger is cut or forked at message ${sequence}: ${error.message}`,
      );
    }
  }
}
