import { canonicalJson, EvidenceError, type EventDraft } from '@aegis/evidence';
import { DraftFile } from './draft-file.ts';
import type { LogRecord } from './log-records.ts';

/** `keep` refuses a time that falls. `sort` orders records by time, and otherwise as they came. */
export type LogOrder = 'keep' | 'sort';

/** What had to be assumed or changed, in records. */
export interface LogNotes {
  zoneless: number;
  untimed: number;
  truncated: number;
  moved: number;
}

/** Holds records on disk until their order and times are known. Memory holds two numbers for each. */
export class LogSpool {
  readonly notes: LogNotes = { zoneless: 0, untimed: 0, truncated: 0, moved: 0 };
  private readonly file: DraftFile;
  private readonly order: LogOrder;
  private readonly offsets = [0];
  /** NaN where a record has none. */
  private readonly timesMs: number[] = [];
  private latestMs = -Infinity;

  /** @param besidePath The spool goes on the same disk as this file. */
  constructor(besidePath: string, order: LogOrder) {
    this.file = new DraftFile(besidePath).asScratch();
    this.order = order;
  }

  get count(): number {
    return this.timesMs.length;
  }

  add({ type, time, payload }: LogRecord): void {
    if (time && time.ms < this.latestMs && this.order === 'keep') {
      throw new EvidenceError('chain', 'its time is earlier than that of a record before it');
    }
    const text = `${JSON.stringify(type)}\n${canonicalJson(payload)}`;
    this.file.write(text);
    this.offsets.push((this.offsets.at(-1) as number) + Buffer.byteLength(text));
    // Capped, so that the sum never rounds up into the next millisecond.
    this.timesMs.push(time ? time.ms + Math.min(time.finerMs, 0.96) : NaN);
    this.latestMs = time?.ms ?? this.latestMs;
    if (!time) this.notes.untimed++;
    if (time?.zoneless) this.notes.zoneless++;
    if (time?.finerMs) this.notes.truncated++;
  }

  /** A record without a time takes that of the one before it, or else the first that there is, or else `nowMs`. */
  *drafts(nowMs: number): Generator<EventDraft> {
    let previousMs = this.timesMs.find((ms) => !Number.isNaN(ms)) ?? nowMs;
    const timesMs = Float64Array.from(
      this.timesMs,
      (ms) => (previousMs = Number.isNaN(ms) ? previousMs : ms),
    );
    const indexes = Uint32Array.from(timesMs.keys());
    if (this.order === 'sort')
      indexes.sort((a, b) => (timesMs[a] as number) - (timesMs[b] as number) || a - b);
    for (const [place, index] of indexes.entries()) {
      if (place !== index) this.notes.moved++;
      const start = this.offsets[index] as number;
      const bytes = Buffer.allocUnsafe((this.offsets[index + 1] as number) - start);
      this.file.readAt(start, bytes);
      const [type = '', payloadText = ''] = bytes.toString().split('\n');
      const timestamp = new Date(Math.floor(timesMs[index] as number)).toISOString();
      yield { type: JSON.parse(type) as string, timestamp, payloadText };
    }
  }

  discard(): void {
    this.file.discard();
  }
}
