import type { StageRecord } from '@aegis/protocol/deliberation';
import type { CasePlan, CaseView, IncidentPlan } from '@aegis/sdk';
import type { Context } from '../context.ts';
import { facts, indent, styled, type Fact, type Line } from '../terminal/text.ts';
import { formatTime } from '../terminal/units.ts';

const REFERRALS = {
  no_consensus: 'Risk and Critic did not agree',
  token_limit: 'the case reached its limit on tokens',
  timeout: 'time ran out',
  invalid_reply: "a model's reply was invalid",
  model_error: 'a model could not be asked',
  tool_error: 'a tool failed',
};

export function stageLines({ stages }: CaseView, from = 0): Line[] {
  return stages.slice(from).flatMap((stage, at) => {
    const { role, model, tokens, duration_ms } = stage;
    const spent = model === null ? [] : [model, `${tokens.input + tokens.output} tokens`];
    const cost = [...spent, `${(duration_ms / 1000).toFixed(1)} s`].join(', ');
    return [
      [styled('bold', role), ` ${stage.stage}  `, styled('dim', cost)],
      ...indent(saidIn(stage, stages.slice(0, from + at))),
    ];
  });
}

export function caseHeading({
  id,
  agent,
  requested_at,
  place,
  time,
  attachment,
}: CaseView): Line[] {
  return [
    styled('bold', `Case ${id}`),
    ...indent(
      facts([
        ['reported', `by ${agent} at ${formatTime(requested_at)}`],
        ['place', place],
        ['time', time],
        ['attachment', attachment],
      ]),
    ),
  ];
}

export function conclusionLines(view: CaseView): Line[] {
  const { conclusion, disagreement, dropped, dismissed, plans, status } = view;
  const lines: Line[] = [];
  if (!conclusion) {
    const why = dropped === undefined ? `… ${status}` : `Left unfinished: ${dropped}`;
    lines.push(styled('yellow', why));
  } else if (conclusion.outcome === 'referred') {
    lines.push([
      styled('yellow', 'No consensus: '),
      `${REFERRALS[conclusion.reason]}. A person decides.`,
    ]);
  } else if (conclusion.outcome === 'calm') {
    lines.push([
      styled('green', 'Calm: '),
      'Risk found it low at once, so there is no debate and no plan.',
    ]);
  } else lines.push([styled('green', 'Consensus: '), `the risk is ${conclusion.level}.`]);
  if (disagreement) {
    const { risk, critic, critic_own_view } = disagreement;
    lines.push(`Risk says ${risk}. Critic says ${critic}, and ${critic_own_view} on its own.`);
  }
  lines.push(...plans.flatMap(planLines));
  if (dropped !== undefined && conclusion)
    lines.push('', `The swarm could not ask for a plan: ${dropped}`);
  if (dismissed)
    lines.push(
      '',
      `Dismissed by ${dismissed.by}${dismissed.reason ? `: ${dismissed.reason}` : ''}`,
    );
  return lines;
}

export function caseSteps({ suggest }: Context, { id, plans, undecided }: CaseView): Line[] {
  const waiting = plans.find(({ outcome }) => outcome === 'pending')?.release;
  if (waiting === undefined && !undecided) return [];
  const steps: Fact[] =
    waiting === undefined
      ? [
          [
            'To write a plan:',
            suggest(
              `modify ${id} --priority … --immediate-action … --deployment … --readiness … --monitoring …`,
            ),
          ],
          ['To dismiss it:', suggest(`reject ${id}`)],
        ]
      : [
          [
            'To decide:',
            ...[`approve ${waiting}`, `modify ${waiting} --deployment …`, `reject ${waiting}`].map(
              suggest,
            ),
          ],
        ];
  return ['', ...facts(steps)];
}

export function planFacts(plan: IncidentPlan): Fact[] {
  return [
    ['priority', plan.priority],
    ['immediate action', plan.immediate_action],
    ['deployment', plan.deployment],
    ['readiness', plan.readiness],
    ['monitoring', plan.monitoring],
  ];
}

function planLines({ release, outcome, plan, by, reason, replaces }: CasePlan): Line[] {
  return [
    '',
    [styled('bold', `${by ?? 'Commander'}'s plan`), `  ${release}  ${outcome}`],
    ...indent(facts([...planFacts(plan), ['replaces', replaces], ['reason', reason]])),
  ];
}

/** Evidence ids are those of the fold, which numbers observations and results in order. */
export function saidIn(stage: StageRecord, earlier: readonly StageRecord[]): Line[] {
  if ('failure' in stage) {
    const { code, message } = stage.failure;
    return [[styled('red', stage.stage === 'call' ? 'missing evidence' : code), `: ${message}`]];
  }
  const cited = (text: string, cites: string[]): string => `${text} [${cites.join(', ')}]`;
  switch (stage.stage) {
    case 'observe':
      return [
        ...stage.output.observations.map((text, at) => `O${at + 1} ${text}`),
        ...stage.output.unknowns.map((text) => `unknown: ${text}`),
      ];
    case 'discover':
      return [
        ...stage.output.tools.map(({ name }) => name),
        ...stage.output.missing.map(
          ({ source, reason }) => `missing evidence: ${source}: ${reason}`,
        ),
      ];
    case 'select':
      return stage.output.calls.map((call) => `${call.tool} ${call.arguments}`);
    case 'call':
      return [
        `E${earlier.filter((each) => each.stage === 'call' && 'output' in each).length + 1} ${stage.output.source}`,
        ...stage.output.text.split('\n').map((line) => `│ ${line}`),
      ];
    case 'critique': {
      const { stance, level, reason, cites } = stage.output;
      return [cited(`${stance}, ${level}: ${reason}`, cites)];
    }
    case 'plan':
      return [];
    default: {
      const { level, confidence_percent, concern, factors } = stage.output;
      return [
        `${level} (${confidence_percent}%): ${concern}`,
        ...factors.map(({ factor, cites }) => cited(`- ${factor}`, cites)),
      ];
    }
  }
}
