import { exportLines, makeDossier, sequencesOf, type Bound, type ReadLedger } from '@aegis/audit';
import { cellPaths } from '@aegis/cell';
import type { Trust } from '@aegis/evidence';
import { DraftFile } from '@aegis/verifier';
import { withLedger } from '../auditing.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { refuseToReplace } from '../files.ts';
import { parsePoint } from '../points.ts';
import type { Result } from '../terminal/output.ts';
import { Progress } from '../terminal/progress.ts';
import { facts, indent, styled } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';
import { exportAgentBundle } from './export-agent.ts';

interface Flags {
  output: string;
  from?: string;
  to?: string;
  agent?: string;
  release?: string;
  withhold?: boolean;
  wholeEnvelopes?: boolean;
}

interface Job extends Omit<Flags, 'from' | 'to'> {
  from: Bound | undefined;
  to: Bound | undefined;
  trust: Trust;
  read: ReadLedger;
  file: DraftFile;
  onProgress: (sequence: number) => void;
}

export async function exportEvidence(context: Context, flags: Flags): Promise<Result> {
  const { output, agent, release, withhold } = flags;
  const [from, to] = [parseBound('--from', flags.from), parseBound('--to', flags.to)];
  if (flags.wholeEnvelopes && release === undefined)
    throw new CliError('usage', '--whole-envelopes is for a dossier: add --release');
  refuseToReplace(output, [cellPaths(context.dir).trustFile]);
  if (agent !== undefined) {
    const range = await withLedger(context, (trust, read) => sequencesOf(trust, read, from, to));
    return exportAgentBundle(context, agent, { output, withhold, ...range });
  }
  const file = new DraftFile(output);
  const progress = new Progress('exporting', 'messages');
  try {
    const result = await withLedger(context, (trust, read) => {
      const job = { ...flags, from, to, trust, read, file, onProgress: progress.update };
      return release === undefined ? saveLedger(job) : saveDossier(job, release);
    });
    file.commit();
    return result;
  } finally {
    progress.end();
    file.discard();
  }
}

async function saveLedger(job: Job): Promise<Result> {
  const { output, trust, withhold = false } = job;
  const lines = exportLines(trust, job.read, job);
  let next = await lines.next();
  for (; !next.done; next = await lines.next()) job.file.write(next.value);
  const { from, checkpoint, startDigest } = next.value;
  return {
    json: {
      file: output,
      cell: trust.cell,
      from,
      to: checkpoint.size,
      checkpoint: checkpoint.note,
      withheld: withhold,
      start_digest: startDigest,
    },
    text: [
      [
        styled('green', '✓ '),
        `Saved messages ${from} to ${checkpoint.size} of the ledger to ${output}`,
      ],
      ...(from > 1 && !withhold
        ? [
            'It carries the whole state at its start, which names earlier releases and holds their documents.',
          ]
        : []),
      ...(withhold
        ? [
            'Payloads are withheld: chains, signatures and checkpoints can be verified, but no decision can be audited.',
            "It still shows the cell's first configuration, and requests for new service keys.",
          ]
        : []),
    ],
  };
}

async function saveDossier(job: Job, release: string): Promise<Result> {
  const { output, trust } = job;
  const { lines, checkpoint, events, othersShown, leftOut } = await makeDossier(
    trust,
    job.read,
    release,
    job,
  );
  for (const line of lines) job.file.write(line);
  return {
    json: {
      file: output,
      cell: trust.cell,
      release,
      events,
      checkpoint: checkpoint.note,
      other_requests_shown: othersShown,
      left_out: leftOut,
    },
    text: [
      [styled('green', '✓ '), `Saved the dossier of release ${release} to ${output}`],
      ...indent(
        facts([
          [
            'proves',
            `${countOf(events, 'event')}, under the checkpoint of ${checkpoint.size} messages`,
          ],
          [
            'also shows',
            othersShown > 0
              ? `${countOf(othersShown, 'other request')}, signed in one envelope with what it proves`
              : undefined,
          ],
          [
            'leaves out',
            leftOut > 0
              ? `${countOf(leftOut, 'step')} that could show other business (a shared envelope, or what a tool told the swarm); --whole-envelopes shows all`
              : undefined,
          ],
        ]),
      ),
    ],
  };
}

function parseBound(flag: string, typed: string | undefined): Bound | undefined {
  if (typed === undefined) return undefined;
  const point = parsePoint(typed);
  if ('time_ms' in point) return { timeMs: point.time_ms };
  if ('revision' in point && point.revision > 0) return { sequence: point.revision };
  throw new CliError('usage', `${flag} takes a message's sequence number, from 1, or a time`);
}
