import { useEffect, useRef, useState } from 'react';
import { useSession } from '../session/session.ts';

/** However slow the cell is, a page's query keeps it busy for at most a quarter of the time. */
const REST_FACTOR = 3;
const LONGEST_REST_MS = 10_000;
const RETRY_MS = 3000;

export interface Polled<Value> {
  /** The last that came, also while `error` says that a later try failed. */
  value: Value | undefined;
  error: Error | undefined;
  refresh: () => void;
}

/**
 * Loads when `inputs` change, and again after each pause: one call at a time, and none from a hidden tab.
 * @param load Gets what it last gave for these inputs.
 * @param pauseMs Without it, or once it gives none for a value, only a failure is tried again.
 */
export function usePolled<Value>(
  load: (last: Value | undefined) => Promise<Value>,
  inputs: unknown[],
  pauseMs?: number | ((value: Value) => number | undefined),
): Polled<Value> {
  const { notice } = useSession();
  const key = JSON.stringify(inputs);
  const [state, setState] = useState<{ key: string; value?: Value; error?: Error }>({ key });
  const [round, setRound] = useState(0);
  const latest = useRef({ load, pauseMs, state });
  latest.current = { load, pauseMs, state };

  useEffect(() => {
    const { state: before } = latest.current;
    let value = before.key === key ? before.value : undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = new AbortController();
    const { signal } = stop;
    const isStopped = (): boolean => signal.aborted;
    const tick = async (): Promise<void> => {
      if (document.hidden) {
        addEventListener('visibilitychange', () => void tick(), { once: true, signal });
        return;
      }
      const startMs = performance.now();
      let error: Error | undefined;
      try {
        value = await latest.current.load(value);
      } catch (thrown) {
        notice((error = thrown as Error));
      }
      if (isStopped()) return;
      setState({ key, value, error });
      const { pauseMs: pause } = latest.current;
      const waitMs = error ? RETRY_MS : typeof pause === 'function' ? pause(value as Value) : pause;
      const restMs = Math.min(LONGEST_REST_MS, REST_FACTOR * (performance.now() - startMs));
      if (waitMs !== undefined)
        timer = setTimeout(() => void tick(), error ? waitMs : Math.max(waitMs, restMs));
    };
    void tick();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, round, notice]);

  const { value, error } = state.key === key ? state : {};
  return { value, error, refresh: () => setRound((count) => count + 1) };
}
