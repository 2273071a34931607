/** A figure with its 95% interval, and the number of distinct cases behind it. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
  cases: number;
}

export interface Sample {
  id: string;
  value: number;
}

const Z_95 = 1.959964;
const RESAMPLES = 1000;

/** Wilson's interval. Repeats of a case are not independent, so each case counts once. */
export function proportion(samples: Sample[]): Estimate | null {
  const cases = byCase(samples).length;
  if (cases === 0) return null;
  const value = average(samples.map((sample) => sample.value));
  const weight = Z_95 ** 2 / cases;
  const centre = (value + weight / 2) / (1 + weight);
  const half = (Z_95 * Math.sqrt((value * (1 - value) + weight / 4) / cases)) / (1 + weight);
  return { value, low: Math.max(0, centre - half), high: Math.min(1, centre + half), cases };
}

export function mean(samples: Sample[]): Estimate | null {
  return bootstrap(samples, (drawn) => average(drawn.map(({ value }) => value)));
}

/** A percentile interval from resampling whole cases. Seeded, so a report can be reproduced. */
export function bootstrap<T extends { id: string }>(
  samples: T[],
  statistic: (samples: T[]) => number,
): Estimate | null {
  const cases = byCase(samples);
  if (cases.length === 0) return null;
  let seed = 123_456_789;
  const draw = (): T[] => {
    // The MINSTD generator, whose products stay exact in a double.
    seed = (seed * 48_271) % 2_147_483_647;
    return cases[seed % cases.length] ?? [];
  };
  const values = Float64Array.from({ length: RESAMPLES }, () => statistic(cases.flatMap(draw)));
  values.sort();
  const at = (share: number): number => values[Math.floor(share * RESAMPLES)] ?? NaN;
  return { value: statistic(samples), low: at(0.025), high: at(0.975), cases: cases.length };
}

export function average(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function byCase<T extends { id: string }>(samples: T[]): T[][] {
  const groups = new Map<string, T[]>();
  for (const sample of samples) groups.set(sample.id, [...(groups.get(sample.id) ?? []), sample]);
  return [...groups.values()];
}
