import { existsSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseTrust } from '@aegis/evidence';
import { loadJson, makeDir, renameDurably } from '@aegis/ledger/files';
import { WRITERS, type LedgerMessage } from '@aegis/protocol';
import { findNatsServer } from '../binary/find.ts';
import { CellError } from '../error.ts';
import { accountNames } from '../nats/accounts.ts';
import { natsSpec, natsUrl, STORE_DIR, writeServerConfig } from '../nats/config.ts';
import { ensureSeeds } from '../nats/seeds.ts';
import { fillStores } from '../nats/stream.ts';
import { STREAM } from '../nats/topology.ts';
import { orderRestore, whileStopped } from '../orders.ts';
import type { CellPaths } from '../paths.ts';
import { assignPorts } from '../ports.ts';
import { watchForStop } from '../start.ts';
import { NATS, type Lock } from '../supervisor/lock.ts';
import { Supervisor } from '../supervisor/supervisor.ts';
import { checkKeys } from './keys.ts';
import { verifiedMessages } from './source.ts';

const STAGING_DIR = 'restoring';

export interface Restored {
  messages: number;
  /** The last sequence that the cell's shelves knew of. */
  lostThrough: number;
  /** Whether the attachments' store was still there. If not, it is now empty. */
  attachmentsKept: boolean;
}

/**
 * Rebuilds a lost ledger from a whole export or a witness's folder. It is built apart and put in place by
 * the last step, a rename, so an interrupted restore leaves no ledger and is simply run again.
 * @throws EvidenceError if the copy does not verify under the cell's trust file.
 */
export function restoreLedger(
  dir: string,
  from: string,
  onProgress?: (bytesRead: number, size: number | undefined) => void,
): Promise<Restored> {
  return whileStopped(dir, async (paths, lock) => {
    refuseToReplace(paths);
    const trust = parseTrust(loadJson(paths.trustFile));
    const stagingDir = join(paths.natsDir, STAGING_DIR);
    const { interrupt, letGo } = watchForStop(lock);
    let messages = 0;
    async function* checked(): AsyncGenerator<LedgerMessage> {
      const end = yield* verifiedMessages(from, trust, (bytesRead, size) => {
        interrupt.throwIfAborted();
        onProgress?.(bytesRead, size);
      });
      checkKeys(paths, trust, end);
      messages = end.sealed.size + end.unsealed.length;
    }
    try {
      rmSync(stagingDir, { recursive: true, force: true });
      await stage(paths, stagingDir, checked(), lock, interrupt);
      // Before the ledger appears, so that it can never start unfrozen.
      const lostThrough = orderRestore(paths);
      return { messages, lostThrough, attachmentsKept: install(stagingDir, paths.natsDir) };
    } finally {
      rmSync(stagingDir, { recursive: true, force: true });
      letGo();
    }
  });
}

function refuseToReplace({ natsDir }: CellPaths): void {
  const ledger = streamsIn(natsDir).find(isLedger);
  if (ledger === undefined) return;
  throw new CellError(
    'not_restorable',
    `This cell still has a ledger, and a restore never replaces one. If it is damaged, first move ${join(natsDir, ledger)} out of ${natsDir}.`,
  );
}

/** Fills the stores of a server of its own, which has the cell's accounts. */
async function stage(
  paths: CellPaths,
  stagingDir: string,
  messages: AsyncIterable<LedgerMessage>,
  lock: Lock,
  interrupt: AbortSignal,
): Promise<void> {
  const seeds = ensureSeeds(paths.natsDir, accountNames(WRITERS));
  const ports = await assignPorts(stagingDir, ['nats', 'nats-monitor']);
  await writeServerConfig(stagingDir, seeds, WRITERS, ports);
  makeDir(paths.logsDir);
  const spec = natsSpec({ ...paths, natsDir: stagingDir }, await findNatsServer(), ports);
  const supervisor = new Supervisor([spec], {
    // So that if this process is killed, the lock's next holder ends the server.
    onChange: (children) => lock.publish('', children),
    onProgress: () => undefined,
  });
  try {
    await supervisor.start([NATS], interrupt);
    await fillStores(natsUrl(ports.nats), seeds, messages);
  } finally {
    await supervisor.stop();
  }
}

/** Moves in the streams that the cell lacks, the ledger last. Says whether it had the others. */
function install(stagingDir: string, natsDir: string): boolean {
  const lacking = streamsIn(stagingDir).filter((stream) => !existsSync(join(natsDir, stream)));
  const others = lacking.filter((stream) => !isLedger(stream));
  for (const stream of [...others, ...lacking.filter(isLedger)]) {
    makeDir(dirname(join(natsDir, stream)));
    renameDurably(join(stagingDir, stream), join(natsDir, stream));
  }
  return others.length === 0;
}

/** JetStream keeps each stream whole in jetstream/ACCOUNT/streams/NAME. */
function streamsIn(natsDir: string): string[] {
  const within = (path: string): string[] =>
    existsSync(join(natsDir, path))
      ? readdirSync(join(natsDir, path)).map((name) => join(path, name))
      : [];
  return within(join(STORE_DIR, 'jetstream')).flatMap((account) =>
    within(join(account, 'streams')),
  );
}

function isLedger(stream: string): boolean {
  return stream.endsWith(`/${STREAM}`);
}
