import type { Report } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { describeReport } from '../views/outcome.ts';

export async function report(
  context: Context,
  id: string,
  status: Report['status'],
  { detail }: { detail?: string },
): Promise<Result> {
  const recorded = await withClient(context, (client) => client.report(id, status, detail));
  return {
    json: { id, ...recorded },
    text: [[styled('green', '✓ '), `Release ${id} is on record as ${describeReport(recorded)}`]],
  };
}
