import type { Estimate } from './intervals.ts';
import { ARM_METRICS, ARM_NAMES, type ArmMetric, type Metrics } from './metrics.ts';
import { ARMS } from './trial.ts';

// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS = { single: '#E69F00', roles: '#009E73', swarm: '#0072B2' };
const PANELS: ArmMetric[] = [
  'accuracy',
  'missed_risk',
  'false_escalation',
  'referred',
  'calibration_error',
  'consistency',
  'seconds',
  'tokens',
];
const [PANEL_WIDTH, PANEL_HEIGHT, AXIS_START, AXIS_WIDTH, TOP] = [440, 125, 100, 260, 85];

/** An SVG with one panel for each main metric, and in it each arm's figure and interval. */
export function plot(metrics: Metrics, title: string): string {
  const [width, height] = [2 * PANEL_WIDTH + 20, TOP + (PANELS.length / 2) * PANEL_HEIGHT - 10];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">`,
    `<rect width="${width}" height="${height}" fill="white"/>`,
    label(20, 28, title, 'font-size="15" font-weight="bold"'),
    label(20, 48, 'Dots are the measured figures, and lines their 95% intervals.', 'fill="#555"'),
    ...PANELS.flatMap((metric, at) => [
      `<g transform="translate(${20 + (at % 2) * PANEL_WIDTH} ${TOP + Math.floor(at / 2) * PANEL_HEIGHT})">`,
      ...panel(metrics, metric),
      '</g>',
    ]),
    '</svg>\n',
  ].join('\n');
}

export function formatFigure(metric: string, value: number): string {
  if (metric === 'seconds') return value.toFixed(1);
  return metric === 'tokens' ? value.toFixed(0) : `${Math.round(value * 100)}%`;
}

function panel({ arms }: Metrics, metric: ArmMetric): string[] {
  const highest = Math.max(1, ...ARMS.map((arm) => arms[arm][metric]?.high ?? 0));
  const unit = 10 ** Math.floor(Math.log10(highest));
  const end = Math.ceil(highest / unit) * unit;
  const x = (value: number): number => AXIS_START + Math.round((value / end) * AXIS_WIDTH);
  const mark = ({ value, low, high }: Estimate, y: number, colour: string): string[] => [
    `<path d="M${x(low)} ${y}H${x(high)}" stroke="${colour}" stroke-width="2"/>`,
    `<circle cx="${x(value)}" cy="${y}" r="4.5" fill="${colour}"/>`,
    label(x(end) + 12, y + 4, formatFigure(metric, value)),
  ];
  return [
    label(0, 0, ARM_METRICS[metric], 'font-weight="bold"'),
    ...[0, end / 2, end].flatMap((tick) => [
      `<path d="M${x(tick)} 10V72" stroke="#ddd"/>`,
      label(x(tick), 86, formatFigure(metric, tick), 'text-anchor="middle" fill="#555"'),
    ]),
    ...ARMS.flatMap((arm, row) => {
      const [estimate, y] = [arms[arm][metric], 21 + row * 20];
      return [
        label(0, y + 4, ARM_NAMES[arm]),
        ...(estimate
          ? mark(estimate, y, COLOURS[arm])
          : [label(AXIS_START + 8, y + 4, 'not measured', 'fill="#777"')]),
      ];
    }),
  ];
}

function label(x: number, y: number, text: string, attributes = ''): string {
  const safe = text
    .replace(/\p{C}/gu, ' ')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
  return `<text x="${x}" y="${y}" ${attributes}>${safe}</text>`;
}
