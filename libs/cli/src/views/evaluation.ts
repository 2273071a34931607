import { ARM_METRICS, ARM_NAMES, ARMS, DELIBERATION_METRICS, formatFigure } from '@aegis/swarm';
import type { ArmMetric, Estimate, Metrics, Trial } from '@aegis/swarm';
import { headings, styled, table, type Line } from '../terminal/text.ts';
import { formatDuration } from '../terminal/units.ts';

export function metricLines({ arms, deliberation, majority_accuracy }: Metrics): Line[] {
  const perArm = Object.entries(ARM_METRICS).map(([metric, name]) => [
    name,
    ...ARMS.map((arm) => figure(metric, arms[arm][metric as ArmMetric])),
  ]);
  const swarmOnly = Object.entries(DELIBERATION_METRICS).map(([metric, name]) => [
    name,
    '',
    '',
    figure(metric, deliberation[metric as keyof typeof deliberation]),
  ]);
  return [
    ...table([headings('', ...ARMS.map((arm) => ARM_NAMES[arm])), ...perArm, ...swarmOnly]),
    '',
    `In brackets are 95% intervals. Always giving the commonest label scores ${formatFigure('accuracy', majority_accuracy)}.`,
  ];
}

export function trialProgress(trial: Trial): string {
  const answers = ARMS.map((arm) => `${arm} ${trial[arm].level ?? trial[arm].referral ?? ''}`);
  const took = formatDuration(trial.single.duration_ms + trial.swarm.duration_ms);
  return `${trial.id} (${trial.accepted.join(' or ')}): ${answers.join(', ')}, in ${took}`;
}

function figure(metric: string, estimate: Estimate | null): Line {
  if (!estimate) return styled('dim', '-');
  const format = (value: number): string => formatFigure(metric, value);
  const { value, low, high } = estimate;
  return [format(value), styled('dim', ` (${format(low)} to ${format(high)})`)];
}
