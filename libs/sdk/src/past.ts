import type { Answers } from '@aegis/protocol';
import type { Outbox } from './outbox.ts';

/** Queries of the history service. */
export class Past {
  constructor(private readonly outbox: Outbox) {}

  sql(query: string): Promise<Answers['sql']> {
    return this.outbox.query({ kind: 'sql', query });
  }
}
