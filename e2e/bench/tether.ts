import { setTimeout as sleep } from 'node:timers/promises';
import { type AegisClient, type Tether } from '@aegis/sdk';
import { Fleet } from './fleet.ts';
import { measure } from './load.ts';
import { releaseWithToken } from './release.ts';
import { startResource, type Resource } from './resource.ts';
import type { Suite } from './suite.ts';

const TETHERS = 10_000;
const AGENTS = 100;
const SHORT_TTL_MS = 2000;
const TTL_MS = 20_000;

interface Held {
  tether: Tether;
  token: string;
}

/** How soon a silent holder is cut off, alone and ten thousand at once, and that no live one is. */
export const tether: Suite = async ({ dir, progress }) => {
  const fleet = await Fleet.start(dir, AGENTS);
  const resource = await startResource(fleet.cell.url);
  try {
    const clientOf = await fleet.connect('nats');
    const lateMs: number[] = [];
    for (let turn = 0; turn < 5; turn++)
      lateMs.push(await lateness(await hold(clientOf(0), SHORT_TTL_MS), resource));

    const held: Held[] = [];
    while (held.length < TETHERS) {
      held.push(
        ...(await Promise.all(
          Array.from({ length: 500 }, (_, worker) => hold(clientOf(worker), TTL_MS)),
        )),
      );
    }
    progress(`${held.length} tethers are open`);
    const underLoad = await measure(256, (1.5 * TTL_MS) / 1000, releaseWithToken(clientOf));
    const false_severs = TETHERS - (await fleet.admin.controls.tethers()).length;

    const deadlineMs = Math.max(...held.map(({ tether }) => tether.abandon()));
    await sleep(deadlineMs - performance.now() - TTL_MS / 4);
    const gate = measure(16, TTL_MS / 4000 + 2, releaseWithToken(clientOf));
    await sleep(deadlineMs - performance.now());
    while ((await fleet.admin.controls.tethers()).length > 0) await sleep(20);
    for (let left = held; left.length > 0;) left = await stillAccepted(left.slice(-200), resource);
    const all_revoked_after_deadline_ms = Math.round(performance.now() - deadlineMs);
    return {
      refused_after_deadline_ms: lateMs,
      tethers: TETHERS,
      false_severs,
      releases_meanwhile: underLoad,
      all_revoked_after_deadline_ms,
      releases_while_severing: await gate,
      tokens_still_accepted: (await stillAccepted(held, resource)).length,
    };
  } finally {
    resource.close();
    await fleet.stop();
  }
};

async function hold(client: AegisClient, ttlMs: number): Promise<Held> {
  const tether = await client.openTether({ ttlMs });
  const { credential = '' } = await client.release({
    action: 'run',
    resource: 'dev/job',
    credential: 'demo-token',
    tether: tether.id,
  });
  return { tether, token: credential };
}

async function lateness({ tether, token }: Held, resource: Resource): Promise<number> {
  const deadlineMs = tether.abandon();
  while (await resource.accepts(token)) await sleep(10);
  return Math.round(performance.now() - deadlineMs);
}

async function stillAccepted(held: Held[], resource: Resource): Promise<Held[]> {
  const accepted: Held[] = [];
  for (let first = 0; first < held.length; first += 50) {
    await Promise.all(
      held
        .slice(first, first + 50)
        .map(async (one) => (await resource.accepts(one.token)) && accepted.push(one)),
    );
  }
  return accepted;
}
