// One supervisor a cell. Each takes the next number, run/supervisor.<n>.json, and the highest
// number holds the cell while its process lives. A dead holder's file is never replaced, only
// outnumbered, so two processes cannot both take over from it.
import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { hasErrno } from '../error.ts';
import { loadJson, saveJson } from '@aegis/ledger/files';
import { type ProcessId, identify, isAlive, terminate } from './process.ts';

export const NATS = 'nats';
export const STOP_GRACE_MS = 10_000;

/** What a supervisor tells other processes about the cell. */
export interface RunRecord {
  /** Absent once it has let go of the cell. */
  supervisor?: ProcessId;
  url?: string;
  children: ChildRecord[];
}

export interface ChildRecord {
  name: string;
  readyUrl: string;
  restarts: number;
  /** Absent while it is not running. */
  process?: ProcessId;
  /** Why it last exited. */
  exitReason?: string;
}

export interface Lock {
  /** Whether an earlier supervisor had left processes running. They are gone now. */
  foundOrphans: boolean;
  /** False once released, or if someone has deleted the cell's folder. */
  isHeld: () => boolean;
  publish: (url: string, children: ChildRecord[]) => void;
  release: () => void;
}

/** Takes the cell and ends what an earlier holder left. Undefined if a live process holds it. */
export async function takeLock(runDir: string): Promise<Lock | undefined> {
  const supervisor = identify(process.pid);
  const number = takeNextNumber(runDir, { supervisor, children: [] });
  if (number === undefined) return undefined;

  const older = numbersIn(runDir)
    .filter((other) => other < number)
    .map((other) => recordFile(runDir, other));
  const orphans = older
    .flatMap((file) => loadRecord(file)?.children ?? [])
    .filter((child) => child.process && isAlive(child.process));
  await stopInOrder(orphans, (child) => child.process && terminate(child.process, STOP_GRACE_MS));
  for (const file of older) rmSync(file, { force: true });

  const file = recordFile(runDir, number);
  const isHeld = (): boolean => loadRecord(file)?.supervisor?.pid === process.pid;
  const save = (record: RunRecord): void => {
    if (isHeld()) saveJson(file, record);
  };
  return {
    isHeld,
    foundOrphans: orphans.length > 0,
    publish: (url, children) => save({ supervisor, url, children }),
    release: () => save({ children: [] }),
  };
}

/** The record of the live process that holds the cell, if there is one. */
export function readHolder(runDir: string): (RunRecord & { supervisor: ProcessId }) | undefined {
  return holderAt(runDir, highestNumber(runDir));
}

/** Services first, so that they can finish their appends. */
export async function stopInOrder<Child extends { name: string }>(
  children: readonly Child[],
  stop: (child: Child) => Promise<void> | undefined,
): Promise<void> {
  const services = children.filter(({ name }) => name !== NATS);
  const servers = children.filter(({ name }) => name === NATS);
  for (const group of [services, servers]) await Promise.all(group.map(async (one) => stop(one)));
}

function takeNextNumber(runDir: string, record: RunRecord): number | undefined {
  const draft = join(runDir, `${randomUUID()}.tmp`);
  saveJson(draft, record);
  try {
    for (;;) {
      const last = highestNumber(runDir);
      if (holderAt(runDir, last)) return undefined;
      // The second check catches a number that was free only because a later holder cleared it.
      if (linkIfAbsent(draft, recordFile(runDir, last + 1)) && highestNumber(runDir) === last + 1) {
        return last + 1;
      }
    }
  } finally {
    rmSync(draft);
  }
}

function linkIfAbsent(existing: string, path: string): boolean {
  try {
    linkSync(existing, path);
    return true;
  } catch (error) {
    if (hasErrno(error, 'EEXIST')) return false;
    throw error;
  }
}

function holderAt(runDir: string, number: number): ReturnType<typeof readHolder> {
  const record = loadRecord(recordFile(runDir, number));
  const supervisor = record?.supervisor;
  return supervisor && isAlive(supervisor) ? { ...record, supervisor } : undefined;
}

function highestNumber(runDir: string): number {
  return Math.max(0, ...numbersIn(runDir));
}

function numbersIn(runDir: string): number[] {
  const names = existsSync(runDir) ? readdirSync(runDir) : [];
  return names.flatMap((name) => /^supervisor\.(\d+)\.json$/.exec(name)?.[1] ?? []).map(Number);
}

function recordFile(runDir: string, number: number): string {
  return join(runDir, `supervisor.${number}.json`);
}

function loadRecord(file: string): RunRecord | undefined {
  return loadJson(file) as RunRecord | undefined;
}
