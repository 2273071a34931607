import { readdirSync, readFileSync } from 'node:fs';
import { formatVerifierKey, parseTrust, peekCheckpoint } from '@aegis/evidence';
import { loadJson } from '@aegis/ledger/files';
import { readHolder } from '../supervisor/lock.ts';
import { readCosigned, readSummary } from './copy.ts';
import { CLEARED_PREFIX, existingWitness } from './folder.ts';

const HEALTH_TIMEOUT_MS = 5000;

interface Health {
  state: 'following' | 'quiet' | 'unfed' | 'unreachable' | 'refused' | 'alarm' | 'stopped';
  reason?: string | undefined;
  peers: { name: string; url: string; problem?: string }[];
}

interface SavedAlarm {
  cause: string;
  detail: string;
  raised_at: string;
  theirs?: { messages: number; first_difference: number | null; fault?: string };
}

export interface WitnessStatus extends Health {
  pid: number | undefined;
  url: string | undefined;
  verifier_key: string;
  /** The cell as a C2SP log. */
  origin: string;
  log_key: string;
  messages: number;
  invalid_messages: number;
  restores: number;
  last_message_at: string | undefined;
  cosigned: number;
  checkpoint_file: string;
  alarm: (SavedAlarm & { evidence: string }) | undefined;
  cleared_alarms: number;
}

/** Read from the folder, so that an alarm shows whether or not the witness runs. */
export async function witnessStatus(dir: string): Promise<WitnessStatus> {
  const paths = existingWitness(dir);
  const holder = readHolder(paths.runDir);
  const health = await healthAt(holder?.url);
  const trust = parseTrust(loadJson(paths.trustFile));
  const note = readCosigned(paths);
  const copy = readSummary(paths.copyDir);
  const saved = loadJson(paths.alarmFile) as SavedAlarm | undefined;
  const origin = `aegis/${trust.cell}`;
  const publicKey = copy?.checkpoint_key ?? (trust.lineage.at(-1) ?? trust).keys.aegis;
  return {
    state: saved ? 'alarm' : health.state,
    reason: saved ? `${saved.cause}: ${saved.detail}` : health.reason,
    pid: holder?.children[0]?.process?.pid,
    url: holder?.url,
    verifier_key: readFileSync(paths.verifierKeyFile, 'utf8').trim(),
    origin,
    log_key: formatVerifierKey({ name: origin, publicKey }),
    messages: copy?.messages ?? 0,
    invalid_messages: copy?.invalid_messages ?? 0,
    restores: copy?.restores ?? 0,
    last_message_at: copy?.last_message_at,
    cosigned: note === undefined ? 0 : peekCheckpoint(note).size,
    checkpoint_file: paths.checkpointFile,
    peers: health.peers,
    alarm: saved && {
      cause: saved.cause,
      detail: saved.detail,
      raised_at: saved.raised_at,
      theirs: saved.theirs,
      evidence: paths.alarmDir,
    },
    cleared_alarms: readdirSync(paths.dir).filter((name) => name.startsWith(CLEARED_PREFIX)).length,
  };
}

async function healthAt(url: string | undefined): Promise<Health> {
  if (!url) return { state: 'stopped', reason: 'the witness is not running', peers: [] };
  try {
    const signal = AbortSignal.timeout(HEALTH_TIMEOUT_MS);
    return (await (await fetch(`${url}/healthz`, { signal })).json()) as Health;
  } catch {
    return { state: 'stopped', reason: 'the witness does not answer', peers: [] };
  }
}
