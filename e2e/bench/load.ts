export interface Measurement {
  per_second: number;
  p50_ms: number;
  p99_ms: number;
}

/** Keeps `inFlight` calls going for a time. A call that fails ends the benchmark. */
export async function measure(
  inFlight: number,
  seconds: number,
  call: (worker: number) => Promise<unknown>,
): Promise<Measurement> {
  const latenciesMs: number[] = [];
  const startMs = performance.now();
  const endMs = startMs + seconds * 1000;
  const work = async (worker: number): Promise<void> => {
    for (let beforeMs = performance.now(); beforeMs < endMs;) {
      await call(worker);
      const afterMs = performance.now();
      latenciesMs.push(afterMs - beforeMs);
      beforeMs = afterMs;
    }
  };
  await Promise.all(Array.from({ length: inFlight }, (_, worker) => work(worker)));
  return {
    per_second: Math.round((latenciesMs.length * 1000) / (performance.now() - startMs)),
    p50_ms: round(quantile(latenciesMs, 0.5)),
    p99_ms: round(quantile(latenciesMs, 0.99)),
  };
}

export function quantile(values: readonly number[], fraction: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.ceil(sorted.length * fraction) - 1] ?? NaN;
}

/** The median of each figure. */
export function typical(rounds: readonly Measurement[]): Measurement {
  const median = (figure: keyof Measurement): number =>
    quantile(
      rounds.map((one) => one[figure]),
      0.5,
    );
  return { per_second: median('per_second'), p50_ms: median('p50_ms'), p99_ms: median('p99_ms') };
}

export function round(value: number): number {
  return Math.round(value * 100) / 100;
}
