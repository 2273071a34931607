import { requestHash } from '@aegis/evidence';
import type { AegisClient } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { facts, indent, styled } from '../terminal/text.ts';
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
  const { agent, policy, request, request_text } = await client.show(id);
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
