import { ordinalKey, type Archive } from '@aegis/protocol';
import type { ProcedureResult } from '@aegis/verifier/export';
import type { Cited, Court } from '../judges/hearing.ts';
import type { Observations } from '../observations.ts';
import type { Replay } from '../replay.ts';
import { factsOf, type Facts, type Procedure } from './procedure.ts';

/** Applies an auditor's procedures to each release that ends. */
export class ProcedureRun {
  readonly onEnding: Court['onEnding'];
  private readonly tallies: { procedure: Procedure; applied: number; failed: number }[];
  private readonly deferred: Archive<[Facts, Cited]>;
  private deferredCount = 0;

  constructor(
    procedures: readonly Procedure[],
    private readonly replay: Replay,
    private readonly found: Observations,
  ) {
    this.tallies = procedures.map((procedure) => ({ procedure, applied: 0, failed: 0 }));
    this.deferred = replay.store.notes('procedure-facts');
    if (procedures.length === 0) return;
    const anyLooksAhead = procedures.some(({ looksAhead }) => looksAhead);
    this.onEnding = (release, count, ending, cited) => {
      const facts = factsOf(replay.cell, release, count, ending);
      this.apply(facts, cited, false);
      if (anyLooksAhead) this.deferred.set(ordinalKey(this.deferredCount++), [facts, cited]);
    };
  }

  finish(): ProcedureResult[] {
    for (let index = 0; index < this.deferredCount; index++) {
      const [facts, cited] = this.deferred.get(ordinalKey(index)) as [Facts, Cited];
      const { report, redeemed } = this.replay.cell.past.releases.get(facts.id) ?? {};
      this.apply(
        { ...facts, reported: report?.status ?? '', redeemed: redeemed !== undefined },
        cited,
        true,
      );
    }
    return this.tallies.map(({ procedure: { name, when, require }, applied, failed }) => {
      if (applied === 0)
        this.found.notices.add({
          kind: 'procedure',
          message: `"${name}" applied to no release, so it shows nothing`,
        });
      return { name, when, require, applied, failed };
    });
  }

  private apply(facts: Facts, cited: Cited, looksAhead: boolean): void {
    for (const tally of this.tallies) {
      const result =
        tally.procedure.looksAhead === looksAhead ? tally.procedure.test(facts) : undefined;
      if (result === undefined) continue;
      tally.applied++;
      if (result === true) continue;
      tally.failed++;
      this.found.violations.add({
        kind: 'procedure',
        ...cited,
        release: facts.id,
        message: `"${tally.procedure.name}": ${result}`,
      });
    }
  }
}
