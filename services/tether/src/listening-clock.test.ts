import { setImmediate as nextTurn } from 'node:timers/promises';
import { FakeClock } from '@aegis/protocol/testing';
import { expect, test, vi } from 'vitest';
import { ListeningClock } from './listening-clock.ts';

const PROBE_MS = 200;

/** One that has been listening long enough for its time to count. */
async function startListening() {
  const clock = new FakeClock();
  const probe = vi.fn((): Promise<unknown> | undefined => Promise.resolve());
  const listening = new ListeningClock(clock, probe, vi.fn());
  /** How much of this time was counted. */
  const counted = async (ms: number, stepMs = PROBE_MS) => {
    const before = listening.confirmedMs;
    for (let passed = 0; passed < ms; passed += stepMs) {
      clock.advance(stepMs);
      clock.runDue();
      await nextTurn();
    }
    return listening.confirmedMs - before;
  };
  listening.start();
  await nextTurn();
  await counted(3000);
  return { clock, probe, listening, counted };
}

test('it keeps pace while probes are answered, whatever the wall clock does', async () => {
  const { clock, counted } = await startListening();
  clock.setBack(3_600_000);
  expect(await counted(5000)).toBe(5000);
});

test.each([
  ['are rejected', () => Promise.reject(new Error('closed'))],
  ['find the path down', () => Promise.resolve(false)],
])('it stands still while probes %s, and while holders reconnect', async (_, failing) => {
  const { probe, counted } = await startListening();
  probe.mockImplementation(failing);
  expect(await counted(30_000)).toBe(0);
  probe.mockReset();
  expect([await counted(2000), await counted(1000)]).toEqual([0, 1000]);
});

test('a pause of its own process is an outage', async () => {
  const { counted } = await startListening();
  expect(await counted(60_000, 60_000)).toBe(0);
  expect([await counted(1800), await counted(1000)]).toEqual([0, 1000]);
});

test('a probe that is answered late confirms nothing', async () => {
  const { probe, counted } = await startListening();
  let answer;
  probe.mockReturnValueOnce(new Promise((resolve) => (answer = resolve)));
  expect(await counted(10_000)).toBe(0);
  answer();
  expect(await counted(2000)).toBe(0);
  await counted(2400);
  expect(await counted(1000)).toBe(1000);
});

test('one lost probe is no outage', async () => {
  const { probe, counted } = await startListening();
  probe.mockRejectedValueOnce(new Error('lost'));
  expect(await counted(1000)).toBe(1000);
});

test('time with nothing to watch is not counted, and is no outage', async () => {
  const { probe, counted } = await startListening();
  probe.mockReturnValue(undefined);
  expect(await counted(10_000)).toBe(0);
  probe.mockReset();
  expect(await counted(1000)).toBe(1000);
});

test('what is heard between probes is noted at its own time, and in an outage at most 1 s ahead', async () => {
  const { clock, listening } = await startListening();
  clock.advance(150);
  expect(listening.nowMs - listening.confirmedMs).toBe(150);
  clock.advance(60_000);
  expect(listening.nowMs - listening.confirmedMs).toBe(1000);
});

test('once stopped it probes no more', async () => {
  const { probe, listening, counted } = await startListening();
  listening.stop();
  probe.mockClear();
  await counted(1000);
  expect(probe).not.toHaveBeenCalled();
});
