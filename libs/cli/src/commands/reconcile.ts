import {
  DEFAULT_MAPS,
  readLog,
  readMap,
  reconcile,
  type Log,
  type LogFormat,
  type LogMap,
} from '@aegis/audit/reconcile';
import { EvidenceError } from '@aegis/evidence';
import { readLines, Source } from '@aegis/verifier';
import type { Context } from '../context.ts';
import { CliError, EXIT } from '../errors.ts';
import { nameOf, readText } from '../input.ts';
import { replayLedger, timeFlag, type LedgerFlags } from '../replaying.ts';
import type { Result } from '../terminal/output.ts';
import { Progress } from '../terminal/progress.ts';
import { reconciliationLines, unreadableLines } from '../views/reconciliation.ts';
import { withMistakesNamed } from '../yaml-mistakes.ts';

interface Flags extends LedgerFlags {
  format: LogFormat;
  map?: string;
  printMap?: boolean;
  from?: string;
  to?: string;
}

export async function reconcileCommand(
  context: Context,
  file: string | undefined,
  flags: Flags,
): Promise<Result> {
  const { format } = flags;
  if (flags.printMap) {
    const source = DEFAULT_MAPS[format];
    return { json: { source }, text: source.trimEnd().split('\n'), verbatim: source };
  }
  if (file === undefined) throw new CliError('usage', 'name the log to compare');
  const ownMap = flags.map && (await readText(flags.map));
  const map = withMistakesNamed(flags.map ?? '', () => readMap(format, ownMap), 'bad_file');
  const log = await read(file, map, flags);
  if (log.entries === 0) {
    throw new CliError('bad_file', `${nameOf(file)} has no entry in the ${format} format`, {
      lines: unreadableLines(log.unreadable),
      hint: 'A log is no list: it has one JSON object a line, ended by LF or CRLF. Check --format, and the fields in the map.',
    });
  }
  if (log.span.fromMs > log.span.toMs)
    throw new CliError('usage', '--from and --to leave no time to compare');
  const found = await replayLedger(context, flags, reconcile(log, map, flags.export === undefined));
  return {
    json: found,
    text: reconciliationLines(found),
    exitCode: found.result === 'clean' ? EXIT.done : EXIT.denied,
  };
}

async function read(file: string, map: LogMap, { from, to }: Flags): Promise<Log> {
  const stated = { fromMs: timeFlag('--from', from), toMs: timeFlag('--to', to) };
  const progress = new Progress('reading the log');
  const source = Source.open(file, { onProgress: progress.update });
  try {
    return await readLog(readLines(source), map, stated);
  } catch (error) {
    throw error instanceof EvidenceError
      ? new CliError('bad_file', `${source.name}: ${error.message}`)
      : error;
  } finally {
    source.close();
    progress.end();
  }
}
