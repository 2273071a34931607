import { existsSync, realpathSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import {
  cellPaths,
  clearAlarm,
  exportCopy,
  startWitness,
  witnessPaths,
  witnessStatus,
  type WitnessOptions,
} from '@aegis/cell';
import {
  EvidenceError,
  isObject,
  parseCosignerKey,
  parseStrictJson,
  parseTrust,
  privateKeyFromPem,
  type Trust,
} from '@aegis/evidence';
import { DIST_DIR } from '../cell/running.ts';
import { shellWord, type Context } from '../context.ts';
import { CliError, EXIT, type ErrorCode } from '../errors.ts';
import { toCliError } from '../failure.ts';
import { readParsed } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { Progress } from '../terminal/progress.ts';
import { facts, indent, styled } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';
import { witnessResult } from '../views/witness.ts';

interface RunFlags extends Pick<WitnessOptions, 'name' | 'listen'> {
  url?: string;
  trust?: string;
  key?: string;
  peer?: WitnessOptions['peers'];
  quietAfter: number;
}

/** In place of the advice for a cell's folder. */
const HINTS: Partial<Record<ErrorCode, string>> = {
  already_running: 'Stop it first, with Ctrl-C or SIGTERM.',
  start_failed: 'Its log, above, says why.',
  interrupted: 'Run it again.',
};

export async function run(context: Context, folder: string, flags: RunFlags): Promise<Result> {
  const local = cellPaths(context.dir);
  const { name, listen, peer: peers = [], key: keyFile = local.keyFile(context.identity) } = flags;
  peers.forEach(checkPeer);
  const url = flags.url ?? (await localUrl(local.connectionFile));
  const trust = await readTrust(flags.trust ?? local.trustFile);
  await readParsed(keyFile, privateKeyFromPem);
  const witness = await startWitness(folder, {
    distDir: DIST_DIR,
    cell: { url, trust, auditor: context.identity, keyFile },
    quietAfterMs: flags.quietAfter * 1000,
    name,
    listen,
    peers,
  }).catch(explain);
  void witness.stopped.then((isClean) => {
    if (!isClean) process.exitCode = EXIT.unavailable;
  });
  const { checkpointFile } = witnessPaths(folder);
  return {
    json: { url: witness.url, verifier_key: witness.verifierKey, checkpoint_file: checkpointFile },
    text: [
      [styled('green', '✓ '), `The witness of cell ${trust.cell} is running. Ctrl-C stops it.`],
      ...indent(
        facts([
          ['serves', witness.url],
          ['verifier key', witness.verifierKey],
          ['checkpoint', checkpointFile],
          ['status', `aegis witness status ${shellWord(folder)}`],
        ]),
      ),
    ],
  };
}

export async function status(_context: Context, folder: string): Promise<Result> {
  return witnessResult(await witnessStatus(folder).catch(explain));
}

export async function exportLedger(
  _context: Context,
  folder: string,
  { output, theirs }: { output: string; theirs?: true },
): Promise<Result> {
  const paths = witnessPaths(folder);
  const trust = await readTrust(paths.trustFile);
  if ((realpathSync(dirname(output)) + sep).startsWith(realpathSync(paths.dir) + sep))
    throw new CliError('usage', "write the export outside the witness's folder");
  const progress = new Progress('exporting');
  const { checkpoint, events } = await exportCopy(paths, trust, output, {
    theirs,
    onProgress: progress.update,
  })
    .catch(explain)
    .finally(() => progress.end());
  const amount = `${countOf(checkpoint.size, 'message')} (${countOf(events, 'event')})`;
  return {
    json: { file: output, messages: checkpoint.size, events },
    text: [[styled('green', '✓ '), `Verified ${amount}, and wrote them to ${output}.`]],
  };
}

export async function clear(_context: Context, folder: string): Promise<Result> {
  const evidence = await clearAlarm(folder).catch(explain);
  return {
    json: { cleared: evidence !== undefined, evidence },
    text: [
      evidence === undefined
        ? 'There is no alarm.'
        : `The alarm and its evidence are now in ${evidence}. At its next run the witness compares again.`,
    ],
  };
}

function readTrust(file: string): Promise<Trust> {
  return readParsed(file, (text) => parseTrust(parseStrictJson(text)));
}

async function localUrl(file: string): Promise<string> {
  const connection = existsSync(file) && (await readParsed(file, parseStrictJson));
  if (isObject(connection) && typeof connection.url === 'string') return connection.url;
  throw new CliError('usage', 'say which cell to follow, with --url, --trust and --key');
}

function checkPeer({ key }: { key: string }): void {
  try {
    parseCosignerKey(key);
  } catch (error) {
    throw new CliError('usage', `--peer ${key}: ${(error as Error).message}`);
  }
}

function explain(error: unknown): never {
  if (error instanceof EvidenceError) {
    throw new CliError('ledger_damaged', `the witness's folder is damaged: ${error.message}`, {
      hint: 'Put it back from a backup, or start a witness in a new folder.',
    });
  }
  const { code, message, extras } = toCliError(error);
  throw new CliError(code, message, { hint: HINTS[code], ...extras });
}
