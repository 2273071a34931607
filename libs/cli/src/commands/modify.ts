import { isSameJson } from '@aegis/evidence';
import { describeProblem } from '@aegis/protocol';
import { plan as planSchema } from '@aegis/protocol/deliberation';
import type { AegisClient, CasePlan, IncidentPlan, ReleaseResult } from '@aegis/sdk';
import { lookUp } from '../cases.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError, EXIT } from '../errors.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { planFacts } from '../views/case.ts';
import { exitCodeOf, nextSteps, outcomeLines, releaseJson } from '../views/outcome.ts';

const SWARM_WAIT_MS = 15_000;

interface Flags extends Partial<Omit<IncidentPlan, 'immediate_action'>> {
  immediateAction?: string;
  reason?: string;
  approve?: true;
}

export function modify(context: Context, id: string, flags: Flags): Promise<Result> {
  return withClient(context, async (client) => {
    const { release, view } = await lookUp(client, id);
    if (view?.kind !== 'incident')
      throw new CliError('usage', `${id} is neither a plan of the swarm nor an incident`);
    const base = release ? view.plans.find((plan) => plan.release === id) : view.plans.at(-1);
    const replaces = release?.id ?? (base?.outcome === 'pending' ? base.release : undefined);
    const plan = edited(base?.plan, flags);
    if (replaces !== undefined && isSameJson(plan, base?.plan))
      throw new CliError('usage', 'that changes nothing in the plan');

    const { plans } = await client.cases.modify(view.id, plan, { replaces, reason: flags.reason });
    const asked = await untilAsked(context, client, view.id, plans.length - 1);
    const result = await settle(client, asked.release, plan, flags);
    return {
      json: { ...releaseJson(result), case: view.id, replaces, plan, edited_by: client.agent },
      text: [
        ...outcomeLines(result, styled('bold', `${client.agent}'s plan for case ${view.id}`), [
          ['replaces', replaces],
          ...planFacts(plan),
        ]),
        ...nextSteps(context, result),
      ],
      // As with a vote, the officer's own part is done.
      exitCode: result.outcome === 'pending' ? EXIT.done : exitCodeOf(result),
    };
  });
}

function edited(base: IncidentPlan | undefined, flags: Flags): IncidentPlan {
  const fields = {
    priority: flags.priority ?? base?.priority,
    immediate_action: flags.immediateAction ?? base?.immediate_action,
    deployment: flags.deployment ?? base?.deployment,
    readiness: flags.readiness ?? base?.readiness,
    monitoring: flags.monitoring ?? base?.monitoring,
  };
  const lacking = Object.entries(fields).flatMap(([field, value]) =>
    value === undefined ? `--${field.replace('_', '-')}` : [],
  );
  if (lacking.length > 0)
    throw new CliError(
      'usage',
      `this case has no plan to start from, so give ${lacking.join(', ')}`,
    );
  const { data, error } = planSchema.safeParse(fields);
  if (error) throw new CliError('usage', describeProblem(error));
  return data;
}

async function untilAsked(
  { suggest }: Context,
  client: AegisClient,
  caseId: string,
  place: number,
): Promise<CasePlan> {
  const { plans, dropped } = await client.cases.wait(caseId, { waitMs: SWARM_WAIT_MS });
  const plan = plans[place];
  const hint = `See where it stands: ${suggest(`show ${caseId}`)}`;
  if (!plan || plan.outcome === 'due')
    throw new CliError('pending', 'the edit is recorded, and the swarm has yet to ask for it', {
      hint,
    });
  if (plan.outcome !== 'void') return plan;
  const why = plans.some(({ outcome }) => outcome === 'permitted')
    ? 'the plan was approved first'
    : dropped;
  throw new CliError('conflict', `the edit is void: ${why ?? 'the swarm dropped it'}`, { hint });
}

async function settle(
  client: AegisClient,
  id: string,
  plan: IncidentPlan,
  { approve, reason }: Flags,
): Promise<ReleaseResult> {
  const shown = await client.settled(id);
  if (!approve || shown.outcome !== 'pending') return shown;
  if (!isSameJson(shown.request.params?.plan, plan))
    throw new CliError('invalid_answer', `release ${id} does not hold the plan that was written`);
  return client.vote(shown, 'approve', reason);
}
