import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import type { Trust } from '@aegis/evidence';
import { saveJson } from '@aegis/ledger/files';
import { CellError } from '../error.ts';
import { assignPorts, LOOPBACK } from '../ports.ts';
import { SETTINGS_FILE } from '../settings.ts';
import { watchForStop } from '../start.ts';
import { identify } from '../supervisor/process.ts';
import { lockWitness, prepareWitness, witnessPaths, type WitnessPaths } from './folder.ts';

export interface WitnessOptions {
  /** The folder that holds services/witness.js. */
  distDir: string;
  cell: { url: string; trust: Trust; auditor: string; keyFile: string };
  name?: string | undefined;
  /** C2SP witnesses, each with its verifier key. */
  peers: { url: string; key: string }[];
  quietAfterMs: number;
  listen?: { host: string; port: number } | undefined;
}

export interface RunningWitness {
  url: string;
  verifierKey: string;
  /** Resolves once the service has exited, with whether it did so cleanly. */
  stopped: Promise<boolean>;
}

/** Starts the witness service under this process, with its log on stderr, and resolves once it listens. */
export async function startWitness(dir: string, options: WitnessOptions): Promise<RunningWitness> {
  const paths = witnessPaths(dir);
  const lock = await lockWitness(paths);
  const { interrupt, letGo } = watchForStop(lock);
  try {
    const verifierKey = prepareWitness(paths, options.cell.trust, options.name);
    const listen = options.listen ?? {
      host: LOOPBACK,
      port: (await assignPorts(paths.runDir, ['http'])).http,
    };
    const settingsFile = join(paths.runDir, SETTINGS_FILE);
    saveJson(settingsFile, { ...settingsOf(paths, options), verifier_key: verifierKey, listen });

    interrupt.throwIfAborted();
    const service = fork(join(options.distDir, 'services', 'witness.js'), [settingsFile], {
      stdio: ['ignore', 2, 2, 'ipc'],
      execArgv: [],
    });
    // On record at once, so that if this process is killed, the next holder ends the service first.
    const record = {
      name: 'witness',
      restarts: 0,
      readyUrl: '',
      process: identify(service.pid ?? 0),
    };
    lock.publish('', [record]);
    interrupt.addEventListener('abort', () => service.kill());
    const stopped = once(service, 'exit')
      .then(([code]) => code === 0)
      .finally(letGo);
    const started = await Promise.race([once(service, 'message'), stopped]);
    if (typeof started === 'boolean')
      throw new CellError('start_failed', 'The witness did not start.');
    const [{ port }] = started as [{ port: number }];
    const url = `http://${listen.host.includes(':') ? `[${listen.host}]` : listen.host}:${port}`;
    lock.publish(url, [record]);
    return { url, verifierKey, stopped };
  } catch (error) {
    letGo();
    throw error;
  }
}

function settingsOf(paths: WitnessPaths, { cell, peers, quietAfterMs }: WitnessOptions): object {
  const { keyFile, ...rest } = cell;
  return {
    cell: { ...rest, key: resolve(keyFile) },
    key: paths.keyFile,
    peers,
    quiet_after_ms: quietAfterMs,
    copy_dir: paths.copyDir,
    checkpoint_file: paths.checkpointFile,
    unanimous_file: paths.unanimousFile,
    alarm_file: paths.alarmFile,
    theirs_dir: paths.theirsDir,
  };
}
