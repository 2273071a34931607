import type { Ledger, LedgerSink } from '@aegis/ledger';

export interface Pace {
  /** Called after each message. Reading stops until the promise, if there is one, resolves. */
  pause(sink: LedgerSink): Promise<void> | undefined;
}

/** A ledger that is read no faster than its reader's output is taken. What is unread waits in NATS. */
export function pacedLedger(ledger: Ledger, pace: Pace): Ledger {
  return {
    append: ledger.append.bind(ledger),
    offer: ledger.offer.bind(ledger),
    read: ledger.read.bind(ledger),
    follow: async (writers, sink, signal) => {
      while (!signal.aborted) {
        const stint = new AbortController();
        const end = (): void => stint.abort();
        let pause: Promise<void> | undefined;
        const paced: LedgerSink = {
          ...sink,
          message: (message) => {
            if (pause) return;
            sink.message(message);
            pause = pace.pause(sink);
            if (pause) end();
          },
          caughtUp: () => {
            if (!pause) sink.caughtUp();
          },
        };
        signal.addEventListener('abort', end);
        await ledger.follow(writers, paced, stint.signal);
        signal.removeEventListener('abort', end);
        await pause;
      }
    },
  };
}
