import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

export function createLogger(service: string): Logger {
  return pino(
    {
      base: { service },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    // Nothing is logged for each release, and the last line must survive an exit.
    destination({ sync: true }),
  );
}

/** What every service reports. A service adds its own to `registry`. */
export class Metrics {
  readonly registry = new Registry();
  readonly eventsRead = this.counter(
    'aegis_events_read_total',
    'Events read from the ledger and verified.',
  );
  readonly eventsWritten = this.counter(
    'aegis_events_written_total',
    'Events that this service appended.',
  );
  readonly skipped = this.counter(
    'aegis_skipped_total',
    'Ledger messages and events that were not valid.',
  );
  readonly appendSeconds = new Histogram({
    name: 'aegis_append_seconds',
    help: 'From sealing a block to reading it back.',
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
    registers: [this.registry],
  });

  counter<Label extends string>(
    name: string,
    help: string,
    labelNames: Label[] = [],
  ): Counter<Label> {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  gauge(name: string, help: string, read: () => number): void {
    new Gauge({
      name,
      help,
      registers: [this.registry],
      collect(): void {
        this.set(read());
      },
    });
  }

  collectProcessMetrics(): void {
    // At the default of 10 ms, the event-loop monitor alone keeps an idle cell busy.
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 1000 });
  }
}
