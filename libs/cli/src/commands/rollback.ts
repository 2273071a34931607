import { describeRollback } from '@aegis/display';
import { STALE_PLAN } from '@aegis/protocol';
import type { AegisClient, Plan, ReleaseResult, RollbackTarget } from '@aegis/sdk';
import { askFor, type WaitFlags } from '../asking.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError, EXIT } from '../errors.ts';
import { parsePoint } from '../points.ts';
import { scopeOf } from '../scope.ts';
import { printAside, printProgress, type Result } from '../terminal/output.ts';
import { confirm } from '../terminal/prompt.ts';
import { styled, type Line } from '../terminal/text.ts';
import { exitCodeOf, nextSteps, outcomeLines, releaseJson } from '../views/outcome.ts';
import { planLines } from '../views/plan.ts';

interface Flags extends WaitFlags {
  to?: string;
  scope?: string;
  agent?: string;
  since?: string;
  release?: string[];
  dryRun?: true;
  yes?: true;
}

export function rollback(context: Context, flags: Flags): Promise<Result> {
  const target = targetOf(flags);
  return withClient(context, async (client) => {
    const plan = await client.history.plan(target);
    if (flags.dryRun) return untouched(plan, 'This was a dry run');
    if (plan.changes.length === 0 && plan.leases?.count === 0)
      return untouched(plan, 'There is nothing to undo');
    if (flags.yes) return sendUnattended(context, client, target, plan, flags);
    if (!(await isAgreed(plan))) {
      return { json: planJson(plan), text: ['Nothing was changed.'], exitCode: EXIT.denied };
    }
    const release = await askFor(context, flags, (options) =>
      client.history.rollback(plan, options),
    );
    return outcome(context, plan, release, []);
  });
}

function targetOf({ to, scope, agent, since, release }: Flags): RollbackTarget {
  if (release) return { releases: release };
  const point = to ?? (agent === undefined ? undefined : since);
  if (point !== undefined) return { to: parsePoint(point), scope: scopeOf(scope, agent) };
  throw new CliError(
    'usage',
    'say what to undo: --to POINT, --agent NAME --since POINT, or --release ID',
  );
}

function isAgreed(plan: Plan): Promise<boolean> {
  printAside([...planLines(plan), '']);
  if (process.stdin.isTTY) return confirm('Roll back?');
  throw new CliError('usage', 'a rollback needs your consent, and there is no terminal to ask at', {
    hint: 'Nothing was changed. Add --yes to go ahead, or --dry-run to see only the plan.',
    fields: planJson(plan),
  });
}

/** Nobody has read the plan, so agents that keep writing must not be able to outrun it. */
async function sendUnattended(
  context: Context,
  client: AegisClient,
  target: RollbackTarget,
  first: Plan,
  flags: Flags,
): Promise<Result> {
  const { history } = client;
  let plan = first;
  let release = await askFor(context, flags, (options) => history.rollback(plan, options));
  if (release.outcome === 'denied' && release.reasons.includes(STALE_PLAN)) {
    printProgress('The state has changed since the plan was made. Planning again.');
    plan = await history.plan(target);
    release = await askFor(context, flags, (options) =>
      history.rollback(plan, { ...options, evenIfChanged: true }),
    );
    if (release.revision !== undefined) {
      // It may have undone more than even the second plan listed.
      const { revision } = release;
      const { from, changes } = await history.diff(
        { revision: revision - 1 },
        { to: { revision }, prefix: 'to' in target ? target.scope?.prefixes?.[0] : undefined },
      );
      plan = { ...plan, from, changes };
    }
  }
  return outcome(context, plan, release, [...planLines(plan), '']);
}

function outcome(context: Context, plan: Plan, release: ReleaseResult, preamble: Line[]): Result {
  const changed = release.outcome === 'permitted';
  const hold = [
    '',
    'Its scope is held, so that no agent can put the changes back.',
    `To lift the hold: ${context.suggest(`lift --hold ${release.id}`)}`,
  ];
  return {
    json: {
      ...planJson(plan),
      ...releaseJson(release),
      revision: release.revision ?? plan.from,
      changed,
      hold: changed ? release.id : undefined,
    },
    text: [
      ...preamble,
      ...outcomeLines(release, styled('bold', describeRollback(plan.operation))),
      ...(changed ? hold : nextSteps(context, release)),
    ],
    exitCode: exitCodeOf(release),
  };
}

function untouched(plan: Plan, why: string): Result {
  return { json: planJson(plan), text: [...planLines(plan), '', `${why}; nothing was changed.`] };
}

function planJson({ operation, ...plan }: Plan): object {
  return {
    changed: false,
    revision: plan.from,
    to: operation.revision,
    scope: operation.scope,
    ...plan,
  };
}
