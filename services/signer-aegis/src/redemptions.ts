import {
  authenticSigner,
  redemptionProblem,
  type Cell,
  type Draft,
  type EventHandlers,
  type Origin,
  type RequestOf,
  type Store,
  type Table,
} from '@aegis/protocol';

/** Spends each permit at most once. */
export class Redemptions {
  private readonly asked: Table<{ request: RequestOf<'redeem'>; origin: Origin }>;

  constructor(
    private readonly cell: Cell,
    store: Store,
  ) {
    this.asked = store.table('redemptions');
    cell.observe({
      received: ({ request, hash, origin }) => {
        if (request.kind === 'redeem' && !this.asked.has(hash))
          this.asked.set(hash, { request, origin });
      },
    });
  }

  readonly on: EventHandlers = {
    'permit.redeemed': ({ redemption }) => this.asked.delete(redemption),
    'redemption.refused': ({ redemption }) => this.asked.delete(redemption),
  };

  *decide(nowMs: number): Iterable<Draft> {
    const spentHere = new Set<string>();
    for (const [redemption, { request, origin }] of this.asked.entries()) {
      const { release } = request;
      if (spentHere.has(release)) continue;
      const problem = authenticSigner(this.cell, origin)
        ? redemptionProblem(this.cell, request, nowMs)?.message
        : `no valid signature of ${origin.agent}`;
      if (problem)
        yield { type: 'redemption.refused', payload: { release, redemption, reasons: [problem] } };
      else {
        spentHere.add(release);
        yield { type: 'permit.redeemed', payload: { release, redemption, by: origin.agent } };
      }
    }
  }
}
