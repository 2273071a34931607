import { requestHash } from '@aegis/evidence';
import type { AegisClient, CaseView } from '@aegis/sdk';
import { lookUp } from '../cases.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import type { Result } from '../terminal/output.ts';
import { facts, indent, styled } from '../terminal/text.ts';
import { caseSteps } from '../views/case.ts';
import { nextSteps, outcomeLines, releaseJson } from '../views/outcome.ts';
import { requestFacts, subjectLine } from '../views/request.ts';

interface Flags {
  reason?: string;
}

export function approve(context: Context, id: string, { reason }: Flags): Promise<Result> {
  return withClient(context, (client) => castVote(context, client, id, 'approve', reason));
}

export function reject(context: Context, id: string, { reason }: Flags): Promise<Result> {
  return withClient(context, (client) => castVote(context, client, id, 'deny', reason));
}

async function castVote(
  context: Context,
  client: AegisClient,
  id: string,
  vote: 'approve' | 'deny',
  reason: string | undefined,
): Promise<Result> {
  const found = await lookUp(client, id);
  if (!found.release) return decideCase(context, client, found.view, vote, reason);
  const { agent, policy, request, request_text } = found.release;
  const release = await client.vote({ id, request_text, policy }, vote, reason);
  const request_hash = requestHash(request_text);
  const signed = { operator: client.agent, vote, reason, agent, request, request_hash, policy };
  return {
    json: { ...releaseJson(release), signed },
    text: [
      styled(
        'bold',
        `${client.agent} has ${vote === 'approve' ? 'approved' : 'rejected'} exactly this:`,
      ),
      ...indent(
        facts([
          ['agent', agent],
          ['action', request.action],
          ['resource', request.resource],
          ...requestFacts(request),
          ['request hash', request_hash],
          ['policy', `as of revision ${policy}`],
          ['your reason', reason],
        ]),
      ),
      '',
      ...outcomeLines(release, subjectLine(request)),
      ...nextSteps(context, release),
    ],
  };
}

/** A vote is for one exact plan, so a case's id serves only to dismiss a case that has none. */
async function decideCase(
  context: Context,
  client: AegisClient,
  view: CaseView,
  vote: 'approve' | 'deny',
  reason: string | undefined,
): Promise<Result> {
  if (vote === 'approve') {
    throw new CliError('usage', `${view.id} is a case, and only a plan can be approved`, {
      lines: caseSteps(context, view),
    });
  }
  return {
    json: await client.cases.dismiss(view.id, reason),
    text: [[styled('green', '✓ '), `${client.agent} has dismissed case ${view.id}, with no plan.`]],
  };
}
