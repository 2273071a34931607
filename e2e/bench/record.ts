import { Fleet } from './fleet.ts';
import { measure } from './load.ts';
import type { Suite } from './suite.ts';

const IN_FLIGHT = 4096;

/** Events from one client, each signed and on disk before its call resolves. */
export const record: Suite = async ({ dir, seconds }) => {
  const fleet = await Fleet.start(dir, 1);
  try {
    const client = (await fleet.connect('nats'))(0);
    let step = 0;
    const call = (): Promise<void> =>
      client.record('tool.called', { tool: 'search', step: ++step, ok: true });
    await measure(IN_FLIGHT, 2, call);
    return {
      in_flight: IN_FLIGHT,
      aegis: await measure(IN_FLIGHT, seconds, call),
      aegis_alone: await measure(1, 2, call),
    };
  } finally {
    await fleet.stop();
  }
};
