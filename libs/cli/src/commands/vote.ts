import { releaseId, requestHash } from '@aegis/evidence';
import { parseRequest, type ReleaseRequest } from '@aegis/protocol';
import type { AegisClient, ShownRelease } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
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
  const shown = await client.show(id);
  const { agent, outcome, policy, request_text } = shown;
  if (outcome !== 'pending') {
    throw new CliError('conflict', `release ${id} is ${outcome} already, and takes no more votes`, {
      hint: `See how it ended: ${context.suggest(`show ${id}`)}`,
      fields: { id, outcome },
    });
  }
  const request = signedRequest(client, id, shown);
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

/** Reads the very text that the vote will cover, rather than capture's account of it. */
function signedRequest(client: AegisClient, id: string, shown: ShownRelease): ReleaseRequest {
  const request = parseRequest(shown.request_text);
  const isThisRelease =
    request.kind === 'release' &&
    releaseId(client.trust.cell, shown.agent, request.idempotency_key) === id;
  if (isThisRelease) return request;
  throw new CliError('invalid_answer', `the cell showed a request that is not release ${id}`);
}
