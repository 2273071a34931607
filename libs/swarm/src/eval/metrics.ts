import { LEVELS, type Level } from '@aegis/protocol/deliberation';
import { isSerious } from './cases.ts';
import { average, bootstrap, byCase, mean, proportion } from './intervals.ts';
import type { Estimate, Sample } from './intervals.ts';
import type { Arm, Trial } from './trial.ts';

export const ARM_METRICS = {
  accuracy: 'Accuracy',
  accuracy_when_answered: 'Accuracy when answered',
  missed_risk: 'Missed risk',
  false_escalation: 'False escalation',
  referred: 'Referred to a person',
  failed: 'Failed reply or limit',
  calibration_error: 'Calibration error',
  consistency: 'Consistency over repeats',
  accuracy_gain: 'Accuracy less single agent',
  seconds: 'Seconds a case',
  tokens: 'Tokens a case',
} as const;

export const DELIBERATION_METRICS = {
  calm_stops: 'Calm stops',
  disagreement: 'Disagreement',
  revision_rate: 'Revision rate',
  wrong_together: 'Wrong together',
  wrong_together_by_chance: 'Wrong together, if independent',
} as const;

export const ARM_NAMES = { single: 'Single agent', roles: 'No Critic', swarm: 'Full swarm' };

export type ArmMetric = keyof typeof ARM_METRICS;

/** A figure is null where no case bears on it. */
export interface Metrics {
  arms: Record<Arm, Record<ArmMetric, Estimate | null>>;
  deliberation: Record<keyof typeof DELIBERATION_METRICS, Estimate | null>;
  /** The accuracy of always answering the commonest label. */
  majority_accuracy: number;
}

const CALIBRATION_BINS = 5;

export function measure(trials: Trial[]): Metrics {
  const always = (level: Level): number => share(trials, (trial) => isRight(trial, level));
  return {
    arms: {
      single: measureArm(trials, 'single'),
      roles: measureArm(trials, 'roles'),
      swarm: measureArm(trials, 'swarm'),
    },
    deliberation: measureDeliberation(trials),
    majority_accuracy: Math.max(...LEVELS.map(always)),
  };
}

function measureArm(trials: Trial[], arm: Arm): Metrics['arms'][Arm] {
  const right = (trial: Trial, by = arm): boolean => isRight(trial, trial[by].level);
  const says = (serious: boolean, { [arm]: { level } }: Trial): boolean =>
    level !== undefined && isSerious([level]) === serious;
  const answered = trials.filter((trial) => trial[arm].level);
  const serious = trials.filter(({ accepted }) => isSerious(accepted));
  const harmless = trials.filter(({ accepted }) => !isSerious(accepted));
  const repeated = byCase(trials).filter((repeats) => repeats.length > 1);
  const gain = (trial: Trial): number => Number(right(trial)) - Number(right(trial, 'single'));
  return {
    accuracy: rate(trials, right),
    accuracy_when_answered: rate(answered, right),
    missed_risk: rate(serious, (trial) => says(false, trial)),
    false_escalation: rate(harmless, (trial) => says(true, trial)),
    referred: rate(trials, (trial) => !trial[arm].level),
    failed: rate(trials, (trial) => !trial[arm].level && trial[arm].referral !== 'no_consensus'),
    calibration_error: bootstrap(answered, (drawn) => calibrationError(drawn, arm)),
    consistency: proportion(
      repeated.map((repeats, at) => ({
        id: String(at),
        value: Number(new Set(repeats.map((trial) => trial[arm].level)).size === 1),
      })),
    ),
    accuracy_gain: arm === 'single' ? null : mean(samples(trials, gain)),
    seconds: mean(samples(trials, (trial) => trial[arm].duration_ms / 1000)),
    tokens: mean(samples(trials, (trial) => trial[arm].tokens)),
  };
}

function measureDeliberation(trials: Trial[]): Metrics['deliberation'] {
  const debated = trials.filter((trial) => trial.critic_view);
  const riskErrs = (trial: Trial): boolean => !isRight(trial, trial.roles.level);
  const criticErrs = (trial: Trial): boolean => !isRight(trial, trial.critic_view);
  return {
    calm_stops: rate(trials, ({ calm }) => calm),
    disagreement: rate(debated, ({ roles, critic_view }) => roles.level !== critic_view),
    revision_rate: rate(debated, ({ revised }) => revised),
    wrong_together: rate(debated, (trial) => riskErrs(trial) && criticErrs(trial)),
    wrong_together_by_chance: bootstrap(
      debated,
      (drawn) => share(drawn, riskErrs) * share(drawn, criticErrs),
    ),
  };
}

/** The gap between confidence and accuracy in each bin of confidence, weighted by the bin's size. */
function calibrationError(answered: Trial[], arm: Arm): number {
  const gaps = new Map<number, number>();
  for (const trial of answered) {
    const { level, confidence_percent = 0 } = trial[arm];
    const bin = Math.floor((Math.min(confidence_percent, 99) * CALIBRATION_BINS) / 100);
    gaps.set(bin, (gaps.get(bin) ?? 0) + confidence_percent / 100 - Number(isRight(trial, level)));
  }
  return [...gaps.values()].reduce((sum, gap) => sum + Math.abs(gap), 0) / answered.length;
}

function isRight({ accepted }: Trial, level: Level | undefined): boolean {
  return level !== undefined && accepted.includes(level);
}

function rate(trials: Trial[], holds: (trial: Trial) => boolean): Estimate | null {
  return proportion(samples(trials, holds));
}

function share(trials: Trial[], holds: (trial: Trial) => boolean): number {
  return average(trials.map((trial) => Number(holds(trial))));
}

function samples(trials: Trial[], of: (trial: Trial) => number | boolean): Sample[] {
  return trials.map((trial) => ({ id: trial.id, value: Number(of(trial)) }));
}
