import { loadJson, saveJson } from '@aegis/ledger/files';
import type { AegisClient } from '@aegis/sdk';
import type { Logger } from 'pino';
import { Divergence, type Alarm } from './alarm.ts';
import { Copy } from './copy.ts';
import { Cosigner } from './cosigner.ts';
import { Feed, pause, type Contact } from './feed.ts';
import type { Settings } from './settings.ts';
import { keepTheirs } from './theirs.ts';

const COMMIT_MS = 200;

export interface Health {
  ready: boolean;
  state: Contact['state'] | 'alarm';
  reason?: string;
  messages: number;
  cosigned: number;
  peers: { name: string; url: string; problem: string | undefined }[];
}

/** Follows, stores and cosigns until the ledger diverges. From then on it only keeps the evidence. */
export class Witness {
  readonly copy: Copy;
  readonly cosigner: Cosigner;
  private readonly feed: Feed;
  private alarm: Alarm | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly client: AegisClient,
    private readonly log: Logger,
  ) {
    this.alarm = loadJson(settings.alarm_file) as Alarm | undefined;
    this.copy = new Copy(settings.copy_dir, settings.cell.trust);
    this.cosigner = new Cosigner(settings, this.copy, log);
    this.feed = new Feed(client, this.copy, settings.quiet_after_ms, log);
  }

  health(): Health {
    const { alarm, copy, cosigner } = this;
    const standing = alarm
      ? { state: 'alarm' as const, reason: `${alarm.cause}: ${alarm.detail}` }
      : this.feed.contact;
    return {
      ready: standing.state === 'following' || standing.state === 'quiet',
      ...standing,
      messages: copy.committed.messages,
      cosigned: cosigner.size,
      peers: cosigner.peers.map(({ key, url, problem }) => ({ name: key.name, url, problem })),
    };
  }

  /** Resolves once `stop` has aborted, or an alarm's evidence is complete. */
  async run(stop: AbortSignal): Promise<void> {
    const { settings, client, copy, log } = this;
    if (!this.alarm) await this.watch(stop);
    copy.close();
    const { alarm } = this;
    if (!alarm) return;
    log.error({ alarm: alarm.cause }, `ALARM, nothing more is cosigned: ${alarm.detail}`);
    if (alarm.theirs) return;
    alarm.theirs = await keepTheirs(client, settings.cell.trust, copy, settings.theirs_dir, stop);
    if (!alarm.theirs) return;
    saveJson(settings.alarm_file, alarm);
    log.error(alarm.theirs, "kept the cell's version as evidence");
  }

  private async watch(stop: AbortSignal): Promise<void> {
    const ended = new AbortController();
    const { signal } = ended;
    const repeat = async (task: () => unknown): Promise<void> => {
      while (!signal.aborted) {
        await task();
        await pause(COMMIT_MS, signal);
      }
    };
    const following = this.feed
      .run(stop)
      .catch((error: unknown) => {
        if (!(error instanceof Divergence)) throw error;
        this.alarm = error.alarm;
        saveJson(this.settings.alarm_file, error.alarm);
      })
      .finally(() => ended.abort());
    // Apart, so that a slow peer does not hold back the copy.
    await Promise.all([
      following,
      repeat(() => this.copy.commit()),
      repeat(() => this.cosigner.update(signal)),
    ]);
  }
}
