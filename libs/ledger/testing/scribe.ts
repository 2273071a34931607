import type { Draft, EventHandlers } from '@aegis/protocol';
import type { Decider } from '../src/index.ts';

/** The least of deciders: as custody, it writes each of its notes until it has read it back. */
export class Scribe implements Decider {
  readonly readBack: string[] = [];

  constructor(readonly notes: string[]) {}

  readonly on: EventHandlers = { 'lease.refused': ({ reason }) => this.readBack.push(reason) };

  *decide(): Iterable<Draft> {
    for (const reason of this.notes.slice(this.readBack.length)) {
      yield { type: 'lease.refused', payload: { releases: ['0'.repeat(32)], reason } };
    }
  }
}
