import { MAX_ITEM_BYTES, type Line } from '@aegis/verifier';
import { ENTRY_READERS, UnreadableEntry, type Entry } from './formats.ts';
import type { LogMap } from './map.ts';
import type { Deed } from './patterns.ts';

const UNREADABLE_LISTED = 1000;

/** One call that is to be compared, in the ledger's words and the log's. */
export interface Action extends Deed, Pick<Entry, 'timeMs' | 'failed' | 'release'> {
  line: number;
  agent: string;
  action: string;
  resource: string;
}

export interface Span {
  fromMs: number;
  toMs: number;
}

export interface Log {
  entries: number;
  /** What the caller says that the log covers, or else from its first entry to its last. */
  span: Span;
  actions: Action[];
  /** Calls by the name of the rule that leaves them out. */
  ignored: Map<string, number>;
  unreadable: { count: number; lines: { line: number; why: string }[] };
}

type Call = Entry & { line: number };

/** Reads a log once. Only unfinished calls and those to be compared stay in memory. */
export async function readLog(
  lines: AsyncIterable<Line> | Iterable<Line>,
  map: LogMap,
  stated: { [End in keyof Span]?: number | undefined } = {},
): Promise<Log> {
  const seen = { fromMs: Infinity, toMs: -Infinity };
  const log: Log = {
    entries: 0,
    span: seen,
    actions: [],
    ignored: new Map(),
    unreadable: { count: 0, lines: [] },
  };
  const unfinished = new Map<string, Call>();
  // Rotated files that were joined may overlap.
  const compared = new Set<string>();

  const finish = (call: Call): void => {
    const { line, timeMs, identity, verb, object, failed, release } = call;
    const isOutside = timeMs < (stated.fromMs ?? -Infinity) || timeMs > (stated.toMs ?? Infinity);
    const rule = isOutside ? 'outside the time given' : map.ignoredAs(call);
    if (rule !== undefined) return void log.ignored.set(rule, (log.ignored.get(rule) ?? 0) + 1);
    if (call.call !== undefined) compared.add(call.call);
    const { agent, action, resource } = map.translate(call);
    log.actions.push({
      line,
      timeMs,
      identity,
      verb,
      object,
      agent,
      action,
      resource,
      failed,
      release,
    });
  };

  for await (const { number: line, text } of records(lines)) {
    const entry = readEntry(text, map);
    if (typeof entry === 'string') {
      if (log.unreadable.count++ < UNREADABLE_LISTED)
        log.unreadable.lines.push({ line, why: entry });
      continue;
    }
    log.entries++;
    // A watch that ends in this log may have begun long before it.
    const writtenMs = entry.writtenMs ?? entry.timeMs;
    seen.fromMs = Math.min(seen.fromMs, writtenMs);
    seen.toMs = Math.max(seen.toMs, writtenMs);
    if (entry.call === undefined) finish({ ...entry, line });
    else if (!compared.has(entry.call)) {
      const call = merged(unfinished.get(entry.call), { ...entry, line });
      unfinished.set(entry.call, call);
      if (entry.isLast && unfinished.delete(entry.call)) finish(call);
    }
  }
  // A call that was never answered may well have had its effect.
  for (const call of unfinished.values()) finish(call);
  log.actions.sort((one, other) => one.timeMs - other.timeMs || one.line - other.line);
  return { ...log, span: { fromMs: stated.fromMs ?? seen.fromMs, toMs: stated.toMs ?? seen.toMs } };
}

/** The first entry says who asked and when. The last knows the result, and the name of what was created. */
function merged(first: Call | undefined, later: Call): Call {
  if (!first) return later;
  return {
    ...first,
    object: later.object,
    failed: later.failed,
    release: first.release ?? later.release,
  };
}

/** The entry, or why there is none. A log may hold secrets, so that never quotes it. */
function readEntry(text: string, map: LogMap): Entry | string {
  try {
    return ENTRY_READERS[map.format](JSON.parse(text), map);
  } catch (error) {
    if (error instanceof UnreadableEntry) return error.message;
    if (error instanceof SyntaxError) return 'it is not one whole JSON object';
    throw error;
  }
}

/** A record is a line, or an object as `jq` spreads it. A broken one never takes the next with it. */
async function* records(lines: AsyncIterable<Line> | Iterable<Line>): AsyncGenerator<Line> {
  let spread: Line | undefined;
  for await (const { number, text } of lines) {
    if (spread && (text.startsWith('{') || spread.text.length > MAX_ITEM_BYTES)) {
      yield spread;
      spread = undefined;
    }
    if (spread) spread.text += `\n${text}`;
    else if (text.trimEnd() === '{') spread = { number, text };
    else yield { number, text };
    if (spread && text.startsWith('}')) {
      yield spread;
      spread = undefined;
    }
  }
  if (spread) yield spread;
}
