import { setTimeout as sleep } from 'node:timers/promises';
import { cellStatus } from '@aegis/cell';
import { SERVICES } from '@aegis/protocol';
import { Fleet } from './fleet.ts';
import type { Suite } from './suite.ts';

const RESOURCES = 1000;
const IN_FLIGHT = 1000;

/** Rolls a thousand resources back, and restarts each service, with a long history behind them. */
export const rollback: Suite = async ({ dir, revisions, progress }) => {
  const fleet = await Fleet.start(dir, 1);
  try {
    const { admin } = fleet;
    const writer = (await fleet.connect('nats'))(0);
    let written = 0;
    const write = async (): Promise<void> => {
      for (let version = ++written; version <= revisions; version = ++written) {
        if (version % 100_000 === 0) progress(`${version} revisions`);
        await writer.release({
          action: 'set',
          resource: `dev/service-${version % RESOURCES}`,
          set: { version },
        });
      }
    };
    const startMs = performance.now();
    await Promise.all(Array.from({ length: IN_FLIGHT }, write));
    const writes_per_second = Math.round((revisions * 1000) / (performance.now() - startMs));

    const rollbacks = [];
    for (const fraction of [0.9, 0.5, 0.02, 0.25]) {
      const to = { revision: Math.round(revisions * fraction) };
      const beforeMs = performance.now();
      const plan = await admin.history.plan({ to });
      const { outcome } = await admin.history.rollback(plan);
      const ms = Math.round(performance.now() - beforeMs);
      const isExact = (await admin.state()).hash === (await admin.state({ at: to })).hash;
      if (outcome !== 'permitted' || !isExact)
        throw new Error(`the rollback to ${to.revision} failed`);
      rollbacks.push({ to: to.revision, changes: plan.changes.length, ms });
    }
    const restart_ms: Record<string, number> = {};
    for (const service of SERVICES) restart_ms[service] = await restart(dir, service);
    return { revisions, writes_per_second, rollbacks, restart_ms };
  } finally {
    await fleet.stop();
  }
};

/** From `kill -9` until the service is ready again. */
async function restart(dir: string, service: string): Promise<number> {
  const look = async (): Promise<{ pid: number | null; ready: boolean } | undefined> =>
    (await cellStatus(dir))?.services.find(({ name }) => name === service);
  const pid = (await look())?.pid;
  if (!pid) throw new Error(`${service} is not running`);
  const startMs = performance.now();
  process.kill(pid, 'SIGKILL');
  for (let now = await look(); now?.pid === pid || !now?.ready; now = await look()) await sleep(50);
  return Math.round(performance.now() - startMs);
}
