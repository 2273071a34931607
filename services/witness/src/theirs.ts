import { EvidenceError, type Trust } from '@aegis/evidence';
import { AegisError, type AegisClient } from '@aegis/sdk';
import { readLines, Source } from '@aegis/verifier';
import type { Alarm } from './alarm.ts';
import { Copy } from './copy.ts';
import { oneConnection, pause } from './feed.ts';

const RETRY_MS = 5000;

/** Copies the cell's version of the ledger into `dir`, as far as it verifies. Undefined if stopped first. */
export async function keepTheirs(
  client: AegisClient,
  trust: Trust,
  ours: Copy,
  dir: string,
  signal: AbortSignal,
): Promise<Alarm['theirs']> {
  const theirs = new Copy(dir, trust);
  let fault: string | undefined;
  try {
    for (;;) {
      try {
        const options = { after: theirs.size, ...oneConnection(signal) };
        for await (const message of client.evidence.ledger(options)) theirs.append(message);
        break;
      } catch (error) {
        if (signal.aborted) return undefined;
        if (!(error instanceof EvidenceError || error instanceof AegisError)) throw error;
        if (error instanceof EvidenceError || error.code.startsWith('ledger_')) {
          fault = error.message;
          break;
        }
        await pause(RETRY_MS, signal);
      }
    }
  } finally {
    theirs.close();
  }
  return { messages: theirs.size, first_difference: await firstDifference(ours, theirs), fault };
}

/** The first of our messages that their version lacks or has otherwise. */
async function firstDifference(ours: Copy, theirs: Copy): Promise<number | null> {
  const sources = [Source.open(ours.linesPath), Source.open(theirs.linesPath)] as const;
  try {
    const theirLines = readLines(sources[1]);
    for await (const { number, text } of readLines(sources[0])) {
      // The first line is the header.
      const sequence = number - 1;
      if (sequence > ours.size) break;
      const other = await theirLines.next();
      if (other.done || other.value.text !== text) return Math.max(sequence, 1);
    }
    return null;
  } finally {
    for (const source of sources) source.close();
  }
}
