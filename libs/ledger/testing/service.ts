import type { FakeClock, TestLedger } from '@aegis/protocol/testing';
import {
  Runtime,
  type Decider,
  type Ledger,
  type LedgerSink,
  type RuntimeParts,
  type ServiceDefinition,
} from '../src/index.ts';
import { runtimeParts } from './parts.ts';

const MAX_ROUNDS = 100;

export type ServiceSetup = Pick<ServiceDefinition, 'name'> &
  Partial<ServiceDefinition & RuntimeParts>;

/** A decider in the real runtime, on a test's ledger. It reads and decides only when told to. */
export class TestService<Logic extends Decider = Decider> {
  readonly runtime: Runtime;
  readonly decider: Logic;
  readonly clock: FakeClock;
  private writers: readonly string[] | 'all' = [];
  private sink!: LedgerSink;

  constructor(
    readonly cell: TestLedger,
    { name, follows = [], indexed = false, bystander, ...parts }: ServiceSetup,
    create: (runtime: Runtime) => Logic,
  ) {
    this.clock = cell.clock.share();
    this.runtime = new Runtime(
      { name, follows, indexed, bystander },
      { ...runtimeParts(cell, name), ledger: this.ledgerFor(name), clock: this.clock, ...parts },
    );
    this.decider = create(this.runtime);
    this.runtime.start(this.decider);
  }

  /** Reads to the ledger's head, or only up to a sequence, and writes nothing. */
  read(through = Infinity): void {
    for (const message of this.cell.messages.slice(this.runtime.sequence, through)) {
      if (this.writers === 'all' || this.writers.includes(message.writer))
        this.sink.message(message);
    }
    this.sink.caughtUp();
  }

  /** Reads, then appends at most one block. */
  step(): void {
    this.read();
    this.clock.runDue();
  }

  /** Steps until it has nothing more to write. */
  run(): void {
    settle(this.cell, [this]);
  }

  private ledgerFor(name: string): Ledger {
    const { cell } = this;
    const append: Ledger['append'] = async (bytes, afterSequence) => {
      const last = cell.messages.findLast(({ writer }) => writer === name);
      if ((last?.sequence ?? 0) !== afterSequence) return 'conflict';
      cell.publish(name, bytes);
      return 'stored';
    };
    return {
      follow: async (writers, sink) => void Object.assign(this, { writers, sink }),
      append,
      offer: (...args) => void append(...args),
      read: async (sequence) => cell.messages[sequence - 1],
    };
  }
}

/** Steps the services in turn until none has anything more to write. */
export function settle(cell: TestLedger, services: readonly TestService[]): void {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const before = cell.messages.length;
    for (const service of services) service.step();
    if (cell.messages.length === before) return;
  }
  throw new Error(`${cell.messages.at(-1)?.writer} never stops writing`);
}
