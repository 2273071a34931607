import type { BundleHead } from '@aegis/evidence';
import { coverageSchema } from '@aegis/protocol';
import { BundleWriter } from '@aegis/verifier';
import { checkName } from '../configuring.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { Progress } from '../terminal/progress.ts';
import { facts, indent, styled } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';

export interface AgentExport {
  output: string;
  /** The first and last ledger message to cover. */
  from?: number | undefined;
  to?: number | undefined;
  /** Leaves out every payload, and keeps its hash. */
  withhold?: boolean | undefined;
}

/** The file appears only once the whole bundle has been verified. */
export async function exportAgentBundle(
  context: Context,
  agent: string,
  { output, from, to, withhold = false }: AgentExport,
): Promise<Result> {
  checkName(agent);
  const writer = new BundleWriter(output);
  const progress = new Progress(`Exporting ${agent}`, 'events');
  let events = 0;
  // The cell reads its whole ledger before it sends anything.
  const ticker = setInterval(() => progress.update(events), 1000);
  try {
    const head = await withClient(context, async ({ evidence }) => {
      const lines = evidence.agentBundle({ agent, from, to, withhold });
      const first = JSON.parse((await lines.next()).value as string) as BundleHead;
      for await (const line of lines) {
        writer.write(line);
        progress.update(++events, first.certificate.event_count);
      }
      return first;
    });
    writer.commit(head);
    const { cell, checkpoint, range } = coverageSchema.parse(head.certificate);
    return {
      json: {
        file: output,
        agent,
        events,
        withheld: withhold ? events : 0,
        cell,
        range,
        checkpoint,
      },
      text: [
        [styled('green', '✓ '), `Saved ${countOf(events, 'event')} of ${agent} to ${output}`],
        ...indent(
          facts([
            ['covers', `ledger messages ${range.from} to ${range.to}`],
            ['payloads', withhold ? 'withheld' : undefined],
            ['signed by', `the AEGIS key of cell ${cell}`],
          ]),
        ),
      ],
    };
  } finally {
    clearInterval(ticker);
    progress.end();
    writer.discard();
  }
}
