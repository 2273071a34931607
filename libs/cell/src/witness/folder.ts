import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  formatCosignerKey,
  generateSigningKey,
  parseCosignerKey,
  parseTrust,
  privateKeyFromPem,
  privateKeyToPem,
  trustFingerprint,
  type Trust,
} from '@aegis/evidence';
import { loadJson, makeDir, renameDurably, saveFile, saveJson } from '@aegis/ledger/files';
import { CellError } from '../error.ts';
import { LITTER } from '../folder.ts';
import { takeLock, type Lock } from '../supervisor/lock.ts';

export const CLEARED_PREFIX = 'cleared-alarm-';
const RUN_DIR = 'witness-run';

/** Absolute paths of what a witness's folder holds. */
export type WitnessPaths = Record<
  | 'dir'
  | 'runDir'
  | 'keyFile'
  | 'verifierKeyFile'
  | 'trustFile'
  | 'copyDir'
  | 'checkpointFile'
  | 'unanimousFile'
  | 'alarmDir'
  | 'alarmFile'
  | 'theirsDir',
  string
>;

export function witnessPaths(folder: string): WitnessPaths {
  const dir = resolve(folder);
  return {
    dir,
    runDir: join(dir, RUN_DIR),
    keyFile: join(dir, 'witness.key'),
    verifierKeyFile: join(dir, 'witness.vkey'),
    trustFile: join(dir, 'trust.json'),
    copyDir: join(dir, 'copy'),
    checkpointFile: join(dir, 'checkpoint.txt'),
    unanimousFile: join(dir, 'unanimous.txt'),
    alarmDir: join(dir, 'alarm'),
    alarmFile: join(dir, 'alarm', 'alarm.json'),
    theirsDir: join(dir, 'alarm', 'theirs'),
  };
}

export function existingWitness(dir: string): WitnessPaths {
  const paths = witnessPaths(dir);
  if (existsSync(paths.verifierKeyFile)) return paths;
  throw new CellError('not_a_witness', `There is no witness in ${paths.dir}.`);
}

/** Locks a witness's folder, or a missing or empty one. Any other is left untouched. */
export async function lockWitness({ dir, runDir, keyFile }: WitnessPaths): Promise<Lock> {
  if (statSync(dir, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new CellError('not_a_witness', `${dir} is a file, and a witness needs a folder.`);
  makeDir(dir);
  const isOurs = existsSync(runDir) || existsSync(keyFile);
  if (!isOurs && readdirSync(dir).some((name) => !LITTER.includes(name)))
    throw new CellError('not_a_witness', `${dir} holds other files and no witness.`);
  const lock = await takeLock(runDir);
  if (!lock) throw new CellError('already_running', `The witness in ${dir} is running.`);
  return lock;
}

/** Gives a new witness its key, and holds an old one to its cell and its name. Returns the verifier key. */
export function prepareWitness(paths: WitnessPaths, trust: Trust, name?: string): string {
  const { dir, keyFile, verifierKeyFile, trustFile } = paths;
  const known = loadJson(trustFile);
  if (known !== undefined && trustFingerprint(parseTrust(known)) !== trustFingerprint(trust))
    throw new CellError('not_a_witness', `${dir} belongs to the witness of another cell.`);
  saveJson(trustFile, trust);
  if (!existsSync(verifierKeyFile)) {
    if (!existsSync(keyFile)) saveFile(keyFile, privateKeyToPem(generateSigningKey()));
    const { publicKey } = privateKeyFromPem(readFileSync(keyFile, 'utf8'));
    const key = { name: name ?? `witness-${publicKey.slice(0, 8)}`, publicKey };
    saveFile(verifierKeyFile, `${formatCosignerKey(key)}\n`);
  }
  const verifierKey = readFileSync(verifierKeyFile, 'utf8').trim();
  const first = parseCosignerKey(verifierKey).name;
  if (name === undefined || name === first) return verifierKey;
  throw new CellError('not_a_witness', `The witness in ${dir} is named ${first}, for good.`);
}

/** Sets a stopped witness's alarm aside, with its evidence. Returns where, or undefined if there is none. */
export async function clearAlarm(dir: string): Promise<string | undefined> {
  const paths = existingWitness(dir);
  const lock = await lockWitness(paths);
  try {
    if (!existsSync(paths.alarmFile)) return undefined;
    const kept = join(paths.dir, `${CLEARED_PREFIX}${Date.now()}`);
    renameDurably(paths.alarmDir, kept);
    return kept;
  } finally {
    lock.release();
  }
}
