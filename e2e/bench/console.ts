import { setTimeout as sleep } from 'node:timers/promises';
import type { AegisClient } from '@aegis/sdk';
import type { Page } from 'playwright-core';
import { launchChromium } from '../support/chromium.ts';
import { fillHistory } from './fill-history.ts';
import { Fleet } from './fleet.ts';
import { quantile, round } from './load.ts';
import type { Suite } from './suite.ts';

const PER_SECOND = 1000;
const TICK_MS = 20;
/** Past this many unanswered, the load waits, and the result shows the lower rate. */
const IN_FLIGHT = 2000;
const WAITING = 200;
const GIVE_UP_MS = 60_000;

/** What shows that each page has its data. */
const PAGES = {
  inbox: '.queue li',
  releases: 'tbody tr',
  fleet: '.services li',
  state: '.diff',
  overview: '.chart i',
};
const FILTERS = { common_agent: 'agent-4', rare_agent: 'rare', unknown_agent: 'nobody' };

// Chromium reports each frame of over 50 ms, and how long each click and key took to be painted.
const OBSERVERS = `
  globalThis.observed = { frames: [], inputs: [] };
  const watch = (list, options) =>
    new PerformanceObserver((found) => list.push(...found.getEntries().map(({ duration }) => duration))).observe(options);
  watch(observed.frames, { type: 'long-animation-frame' });
  watch(observed.inputs, { type: 'event', durationThreshold: 16 });`;

/** The console in Chromium, over a long history, while releases pass the gate. */
export const consoleSuite: Suite = async ({
  dir,
  revisions: releases,
  seconds,
  rounds,
  progress,
}) => {
  progress(`writing ${releases} releases`);
  await fillHistory(dir, releases);
  const browser = await launchChromium();
  const fleet = await Fleet.start(dir, 20);
  const stop = new AbortController();
  let load: Promise<number> | undefined;
  try {
    const clientOf = await fleet.connect('nats');
    await Promise.all(
      Array.from({ length: WAITING }, (_, index) =>
        clientOf(index).ask({
          action: 'deploy',
          resource: `prod/service-${index}`,
          set: { index },
        }),
      ),
    );
    await clientOf(0).release({ action: 'scale', resource: 'dev/web', set: { replicas: 2 } });
    const page = await browser.newPage();
    await page.addInitScript(OBSERVERS);
    await page.goto((await fleet.admin.signIns.invite(fleet.cell.url)).link);
    await page.waitForSelector(PAGES.inbox);

    progress(`measuring under ${PER_SECOND} releases a second`);
    load = arrive(clientOf, stop.signal);
    const measured = {
      load_ms: await pageLoads(page, fleet.cell.url, rounds),
      ...(await useReleases(page, rounds, seconds)),
      ...(await useInbox(page, rounds)),
    };
    stop.abort();
    return {
      releases,
      filled: "through the service's own row writer, not through the gate",
      arrived_per_second: await load,
      ...measured,
    };
  } finally {
    stop.abort();
    await load?.catch(() => undefined);
    await Promise.all([browser.close(), fleet.stop()]);
  }
};

/** Releases at a steady rate. Gives the rate at which they were permitted. */
async function arrive(
  clientOf: (worker: number) => AegisClient,
  signal: AbortSignal,
): Promise<number> {
  const startMs = performance.now();
  const elapsedSeconds = (): number => (performance.now() - startMs) / 1000;
  let [asked, answered, permitted] = [0, 0, 0];
  for (let tick = 0; !signal.aborted; tick++) {
    const due = Math.min(elapsedSeconds() * PER_SECOND, answered + IN_FLIGHT);
    for (; asked < due; asked++) {
      void clientOf(tick)
        .release({
          action: 'deploy',
          resource: `dev/service-${asked % 997}`,
          params: { version: asked },
        })
        .then(
          () => permitted++,
          () => undefined,
        )
        .finally(() => answered++);
    }
    await sleep(TICK_MS);
  }
  const perSecond = Math.round(permitted / elapsedSeconds());
  while (answered < asked) await sleep(TICK_MS);
  return perSecond;
}

/** Each is a whole load: the file, the sign-in's check, and the page's first data. */
async function pageLoads(page: Page, url: string, rounds: number): Promise<object> {
  const loads: Record<string, number> = {};
  for (const [name, ready] of Object.entries(PAGES)) {
    const open = (): Promise<unknown> => page.goto(`${url}/#/${name}`);
    loads[name] = await medianMs(page, rounds, () => page.goto('about:blank'), open, ready);
  }
  return loads;
}

async function useReleases(page: Page, rounds: number, seconds: number): Promise<object> {
  const list = (): Promise<void> => show(page, 'releases', PAGES.releases);
  const filter_ms: Record<string, number> = {};
  for (const [name, agent] of Object.entries(FILTERS)) {
    filter_ms[name] = await medianMs(
      page,
      rounds,
      () => list().then(() => page.getByLabel('Agent').fill(agent)),
      () => page.keyboard.press('Enter'),
      'main:has(.filters a):has(tbody, .empty:not([aria-busy]))',
    );
  }
  const openRow = (): Promise<void> => page.mouse.click(600, 400);
  const open_release_ms = await medianMs(page, rounds, list, openRow, '.timeline');

  await page.mouse.move(0, 0);
  await list();
  await page.evaluate('observed.frames.length = 0');
  let queries = 0;
  page.on('request', (request) => (queries += Number(request.postData()?.includes('releases'))));
  await sleep(seconds * 1000);
  const frames = await page.evaluate<number[]>('observed.frames');
  const session = await page.context().newCDPSession(page);
  await session.send('HeapProfiler.collectGarbage');
  const live = {
    seconds,
    long_frames: frames.length,
    longest_frame_ms: Math.round(Math.max(0, ...frames)),
    history_queries_per_second: round(queries / seconds),
    elements: await page.locator('*').count(),
    heap_mb: round((await session.send('Runtime.getHeapUsage')).usedSize / 2 ** 20),
  };
  return { filter_ms, open_release_ms, live };
}

async function useInbox(page: Page, rounds: number): Promise<object> {
  let opened = 0;
  const openNext = async (): Promise<void> => {
    await show(page, 'inbox', PAGES.inbox);
    // From the end of the list, which an approval does not shift towards one that is decided.
    await page
      .locator('.queue a.row-link')
      .nth(99 - (opened++ % 50))
      .click();
    await page.getByRole('button', { name: 'Approve' }).focus();
  };
  const approve = (): Promise<void> => page.keyboard.press('Enter');
  const approve_ms = await medianMs(
    page,
    rounds,
    openNext,
    approve,
    '.release .heading .badge.good',
  );
  const inputs = await page.evaluate<number[]>('observed.inputs');
  return { approve_ms, slowest_input_to_paint_ms: Math.max(0, ...inputs) };
}

/** By way of another page, so that nothing of the last round is left. */
async function show(page: Page, name: string, ready: string): Promise<void> {
  for (const [path, selector] of [
    ['lab', '.lab'],
    [name, ready],
  ] as const) {
    await page.evaluate(`location.hash = '#/${path}'`);
    await page.waitForSelector(selector);
  }
}

/** From the act to the first frame in which `ready` matches. */
async function medianMs(
  page: Page,
  rounds: number,
  prepare: () => Promise<unknown>,
  act: () => Promise<unknown>,
  ready: string,
): Promise<number> {
  const timesMs: number[] = [];
  while (timesMs.length < rounds) {
    await prepare();
    const startMs = performance.now();
    await act();
    // Playwright's own waits poll slowly, or use `eval`, which the page's policy refuses.
    await page.evaluate(`new Promise((resolve, reject) => {
      const look = () => (document.querySelector(${JSON.stringify(ready)}) ? resolve() : requestAnimationFrame(look));
      setTimeout(() => reject(new Error('the page did not get its data')), ${GIVE_UP_MS});
      look();
    })`);
    timesMs.push(performance.now() - startMs);
  }
  return Math.round(quantile(timesMs, 0.5));
}
