import type { Health, Runtime } from '@aegis/ledger';
import {
  boundReasons,
  SERVICES,
  WRITERS,
  type Draft,
  type EventHandlers,
  type Table,
} from '@aegis/protocol';
import type { Probes } from './watchdog.ts';

const ROUND_MS = 3000;
/** One bad round is a restart; this many in a row are an outage. */
const BAD_ROUNDS = 2;

/** Asks every other service how it is, checks that all read one ledger, and records each change. */
export class ServiceWatch {
  private readonly recordedUnwell: Table<true>;
  private readonly findings = new Map<string, { problem: string | undefined; rounds: number }>();
  private cancel: (() => void) | undefined;
  private running = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly probes: Probes,
  ) {
    const { store, metrics } = runtime.parts;
    this.recordedUnwell = store.table('unwell-services');
    metrics.gauge(
      'aegis_unwell_services',
      'Services that are silent, not ready or behind.',
      () => this.unwell().length,
    );
  }

  readonly on: EventHandlers = {
    'service.changed': ({ service, well }) =>
      well ? this.recordedUnwell.delete(service) : this.recordedUnwell.set(service, true),
  };

  start(): void {
    this.running = true;
    this.scheduleRound(0);
  }

  stop(): void {
    this.running = false;
    this.cancel?.();
  }

  *decide(): Iterable<Draft> {
    for (const [service, { problem, rounds }] of this.findings) {
      const well = problem === undefined;
      if (
        well
          ? !this.recordedUnwell.has(service)
          : rounds < BAD_ROUNDS || this.recordedUnwell.has(service)
      )
        continue;
      yield {
        type: 'service.changed',
        payload: { reasons: boundReasons(well ? [] : [problem]), service, well },
      };
    }
  }

  private unwell(): string[] {
    return [...this.findings].flatMap(([service, { problem, rounds }]) =>
      problem && rounds >= BAD_ROUNDS ? service : [],
    );
  }

  /** @param lastHeight The length of the AEGIS-key signer's chain, as read here a round ago. */
  private scheduleRound(lastHeight: number): void {
    if (!this.running) return;
    this.cancel = this.runtime.parts.clock.after(ROUND_MS, () => {
      const [height] = this.runtime.chains.head('signer-aegis');
      void this.round(lastHeight).then(() => this.scheduleRound(height));
    });
  }

  private async round(lastHeight: number): Promise<void> {
    const others = (this.probes.hasSwarm ? WRITERS : SERVICES).filter(
      (service) => service !== 'tether',
    );
    const problems = await Promise.all(
      others.map((service) =>
        this.probes.healthOf(service).then(
          (health) => this.problemWith(health, lastHeight),
          () => 'it does not answer',
        ),
      ),
    );
    await this.runtime.checkLedger();
    // What looks like everyone's silence may be the watchdog's own.
    if (this.runtime.staleness()) {
      this.findings.clear();
      return;
    }
    others.forEach((service, index) => this.note(service, problems[index]));
    this.runtime.wake();
  }

  private problemWith({ ready, reason, head }: Health, lastHeight: number): string | undefined {
    if (!ready) return reason ?? 'it is not ready';
    const { chains } = this.runtime;
    const isComparable = head[0] <= chains.head('signer-aegis')[0];
    if (isComparable && chains.contradicts('signer-aegis', head))
      return 'it has read another ledger than the watchdog has';
    return head[0] < lastHeight ? "it is behind the ledger's head" : undefined;
  }

  private note(service: string, problem: string | undefined): void {
    const before = this.findings.get(service);
    const rounds = problem === undefined ? 0 : (before?.rounds ?? 0) + 1;
    this.findings.set(service, { problem, rounds });
    const { log } = this.runtime.parts;
    if (rounds === BAD_ROUNDS) log.error({ watched: service }, `${service} is unwell: ${problem}`);
    else if (rounds === 0 && (before?.rounds ?? 0) >= BAD_ROUNDS)
      log.info({ watched: service }, `${service} is well again`);
  }
}
