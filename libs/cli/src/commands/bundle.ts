import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { BundleBuilder, EvidenceError, privateKeyFromPem, randomHex } from '@aegis/evidence';
import { BundleWriter, LogSpool, readRecords, Source, STDIN, type LogNotes } from '@aegis/verifier';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { fileError, refuseToReplace } from '../files.ts';
import { nameOf, readParsed } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { Progress } from '../terminal/progress.ts';
import { facts, indent, styled } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';

const LOG_FILE = /\.(?:json|jsonl|ndjson)$/i;
const HIDDEN = /(?:^|\/)\./;
/** For a log in a folder that names no `event_type`. */
const LOG_TYPE = 'log';

interface Flags {
  key: string;
  agent: string;
  output: string;
  chainId?: string;
  withhold?: boolean;
  sort?: boolean;
}

interface Input {
  files: string[];
  isFolder: boolean;
  /** Files in the folder that are not logs. */
  skipped: string[];
}

export async function bundle(_context: Context, path: string, flags: Flags): Promise<Result> {
  const { agent, output, chainId = randomHex(16), withhold = false } = flags;
  const key = await readParsed(flags.key, privateKeyFromPem);
  const input = listInput(path);
  refuseToReplace(output, [flags.key, ...input.files]);
  const now = new Date();
  const builder = new BundleBuilder({
    chain_id: chainId,
    agent_id: agent,
    created_at: now.toISOString(),
  });
  const spool = new LogSpool(output, input.isFolder || flags.sort ? 'sort' : 'keep');
  const writer = new BundleWriter(output);
  const progress = new Progress('chaining', 'events');
  try {
    await readLogs(input, spool);
    if (spool.count === 0)
      throw new CliError(
        'bad_file',
        `${nameOf(path)} holds no JSON records, so there is nothing to bundle`,
      );
    for (const draft of spool.drafts(now.getTime())) {
      draft.withhold = withhold;
      writer.write(builder.append(draft));
      progress.update(builder.count, spool.count);
    }
    writer.commit(builder.certify(key, now.toISOString()));
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    const advice =
      error.check === 'chain'
        ? 'Give --sort to order the records by time.'
        : 'Correct the log, and try again.';
    throw new CliError('bad_file', error.message, { hint: `Nothing was written. ${advice}` });
  } finally {
    progress.end();
    spool.discard();
    writer.discard();
  }

  const { count: events, head: head_hash } = builder;
  const notes = describe(spool.notes, events, input.skipped);
  return {
    json: {
      file: output,
      events,
      withheld: withhold ? events : 0,
      chain_id: chainId,
      agent_id: agent,
      head_hash,
      public_key: key.publicKey,
      ...spool.notes,
      skipped_files: input.skipped,
      notes,
    },
    text: [
      [
        styled('green', '✓ '),
        `Bundled ${countOf(events, 'event')}${withhold ? ', with every payload withheld' : ''}.`,
      ],
      ...indent(
        facts([
          ['file', output],
          ['agent', agent],
          ['chain', chainId],
          ['head', head_hash],
          ['signed by', key.publicKey],
        ]),
      ),
      ...(notes.length > 0 ? ['', ...notes] : []),
    ],
  };
}

function listInput(path: string): Input {
  try {
    if (path === STDIN || !statSync(path).isDirectory())
      return { files: [path], isFolder: false, skipped: [] };
    const input: Input = { files: [], isFolder: true, skipped: [] };
    for (const name of readdirSync(path, { recursive: true, encoding: 'utf8' }).sort()) {
      const file = join(path, name);
      const stat = statSync(file);
      if (stat.isFile() && LOG_FILE.test(name) && !HIDDEN.test(name)) input.files.push(file);
      else if (!stat.isDirectory()) input.skipped.push(name);
    }
    return input;
  } catch (error) {
    throw fileError('read', (error as NodeJS.ErrnoException).path ?? path, error);
  }
}

async function readLogs({ files, isFolder }: Input, spool: LogSpool): Promise<void> {
  const progress = new Progress('reading', 'records');
  for (const file of files) {
    const source = Source.open(file, { onProgress: () => progress.update(spool.count) });
    try {
      await readRecords(source, (record) => spool.add(record), isFolder ? LOG_TYPE : undefined);
    } finally {
      source.close();
      progress.end();
    }
  }
}

function describe(
  { zoneless, untimed, truncated, moved }: LogNotes,
  events: number,
  skipped: string[],
): string[] {
  const given = untimed === events ? 'the time of bundling' : 'that of a neighbour';
  const notes: [number, string][] = [
    [zoneless, `Read as UTC, since they name no zone: ${countOf(zoneless, 'time')}.`],
    [truncated, `Cut to the millisecond: ${countOf(truncated, 'time')}.`],
    [untimed, `Without a time, and given ${given}: ${countOf(untimed, 'record')}.`],
    [moved, `Moved into order of time: ${countOf(moved, 'record')}.`],
    [
      skipped.length,
      `Left out, as hidden or not JSON: ${countOf(skipped.length, 'file')}, such as ${skipped[0] ?? ''}.`,
    ],
  ];
  return notes.filter(([count]) => count > 0).map(([, note]) => note);
}
