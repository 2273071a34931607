import { setTimeout as sleep } from 'node:timers/promises';
import { RefusedError, type AegisClient } from '@aegis/sdk';
import * as z from 'zod';
import { messageOf, type Log } from '../error.ts';
import { controlsIn, decisionsIn, headsOf, seversIn, type Cursors, type Span } from './feeds.ts';
import { slackMessage } from './slack.ts';
import { post } from './webhook.ts';
import { Wording } from './wording.ts';

/** Slack takes about one message a second from a webhook. */
const ROUND_MS = 2000;
/** A slow cell is asked less often: the notifier rests this many times as long as it read. */
const REST_FACTOR = 5;
const LONGEST_REST_MS = 10_000;
const LONGEST_BACKOFF_MS = 60_000;
const LONGEST_HOLD_MS = 30_000;
/** As many ids as fit in one query. */
const WATCHED = 300;
const START: Cursors = { controls: 0, severs: 0, releases: 0 };

const count = z.int().nonnegative();

/** How far the announcements have got. */
export const bookmarkSchema = z.object({
  cell: z.string(),
  cursors: z.object({ controls: count, severs: count, releases: count }),
  /** Nothing earlier is announced. */
  sinceMs: count,
  /** When the cursors last moved. */
  movedMs: count,
  /** Announced, and still open when last seen. */
  pending: z.array(z.string()),
  /** The latest of those that were announced, whose ends are announced whatever they are. */
  watched: z.array(z.string()),
});

export type Bookmark = z.infer<typeof bookmarkSchema>;

export interface NotifierOptions {
  /** An auditor's or an operator's. */
  client: AegisClient;
  webhookUrl: string;
  consoleUrl: string;
  bookmark: Bookmark | undefined;
  save: (bookmark: Bookmark) => void;
  log: Log;
}

/** Announces what has happened since its bookmark. It queues nothing: each round reads the cell afresh. */
export class Notifier {
  private readonly wording: Wording;
  private bookmark: Bookmark;
  private burst: { count: number; startMs: number } | undefined;
  private failures = 0;
  private troubles = '';

  constructor(private readonly options: NotifierOptions) {
    const { client, bookmark, consoleUrl, save } = options;
    const { cell } = client.trust;
    const nowMs = Date.now();
    this.wording = new Wording(consoleUrl);
    this.bookmark =
      bookmark?.cell === cell
        ? bookmark
        : { cell, cursors: START, sinceMs: nowMs, movedMs: nowMs, pending: [], watched: [] };
    save(this.bookmark);
  }

  /** @throws RefusedError if the cell will not answer this identity. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted)
      await sleep(await this.round(), undefined, { signal }).catch(() => undefined);
  }

  /** Gives the time to rest. */
  private async round(): Promise<number> {
    const startMs = Date.now();
    const next = { ...this.bookmark };
    const troubles = new Set<string>();
    const orNothing = (error: unknown): string[] => {
      if (error instanceof RefusedError && error.code === 'forbidden') throw error;
      troubles.add(messageOf(error));
      return [];
    };
    // Approvals come from capture, and so are announced even while the history is away.
    const past = await this.readPast(next, startMs).catch(orNothing);
    const lines = [...past, ...(await this.readPending(next).catch(orNothing))];
    const restMs = troubles.size > 0 ? 0 : (Date.now() - startMs) * REST_FACTOR;

    const failure = lines.length > 0 && (await post(this.options.webhookUrl, slackMessage(lines)));
    if (failure) troubles.add(failure.why);
    this.complain([...troubles].join('; '));
    if (failure) {
      const backoffMs = Math.min(ROUND_MS * 2 ** this.failures++, LONGEST_BACKOFF_MS);
      return Math.max(backoffMs, failure.retryAfterMs);
    }
    this.failures = 0;
    if (next.cursors.severs === next.cursors.controls) this.burst = undefined;
    if (lines.length > 0 || next.movedMs !== this.bookmark.movedMs) this.options.save(next);
    this.bookmark = next;
    return Math.max(ROUND_MS, Math.min(restMs, LONGEST_REST_MS));
  }

  private async readPast(next: Bookmark, nowMs: number): Promise<string[]> {
    const { past } = this.options.client;
    const { wording } = this;
    const heads = await headsOf(past);
    // A restored ledger numbers its rows anew, so only time tells what is new.
    const isShorter =
      heads.controls < next.cursors.controls || heads.releases < next.cursors.releases;
    const cursors = isShorter ? START : next.cursors;
    const sinceMs = isShorter ? next.movedMs : next.sinceMs;
    const span = (feed: keyof Cursors): Span => ({
      after: cursors[feed],
      through: heads[feed],
      sinceMs,
    });

    const controls = await controlsIn(past, span('controls'));
    const decisions = await decisionsIn(past, span('releases'), next.watched);
    const [severs] = await seversIn(past, span('severs'));
    const isHeld = severs !== undefined && this.holds(severs.count, nowMs);
    const reached = { ...heads, severs: isHeld ? cursors.severs : heads.severs };
    if (JSON.stringify(reached) !== JSON.stringify(next.cursors))
      Object.assign(next, { cursors: reached, sinceMs, movedMs: isShorter ? sinceMs : nowMs });
    return [
      ...controls.flatMap((group) => wording.controls(group)),
      ...(severs && !isHeld ? wording.severs(severs) : []),
      ...decisions.flatMap((group) => wording.decisions(group)),
    ];
  }

  private async readPending(next: Bookmark): Promise<string[]> {
    const open = await this.options.client.pending();
    const known = new Set(next.pending);
    const fresh = open.filter(({ id }) => !known.has(id));
    next.pending = open.map(({ id }) => id);
    next.watched = [...next.watched, ...fresh.map(({ id }) => id)].slice(-WATCHED);
    return this.wording.pending(fresh);
  }

  /** A fleet that is cut off lapses over several seconds, so severs wait until their number stands still. */
  private holds(count: number, nowMs: number): boolean {
    const { startMs = nowMs, count: before = 0 } = this.burst ?? {};
    this.burst = { count, startMs };
    return count > before && nowMs - startMs < LONGEST_HOLD_MS;
  }

  private complain(troubles: string): void {
    if (troubles !== this.troubles)
      this.options.log(troubles ? `${troubles}; trying again` : 'all is well again');
    this.troubles = troubles;
  }
}
