import { visible } from './text.ts';

const QUIET_MS = 1000;
const REDRAW_MS = 200;
/** Where stderr is a log, and each report is a line that stays. */
const LOG_MS = 5000;
const CLEAR_LINE = '\r\x1b[K';

/** Tells stderr how a long run is going. A run that ends within a second says nothing. */
export class Progress {
  private dueMs = performance.now() + QUIET_MS;
  private drawn = false;

  /** @param unit What is counted, in the plural. Bytes are shown as megabytes. */
  constructor(
    private readonly label: string,
    private readonly unit = 'bytes',
  ) {}

  /** Cheap enough to call for every event. */
  readonly update = (done: number, total?: number): void => {
    const nowMs = performance.now();
    if (nowMs < this.dueMs) return;
    const amount = this.unit === 'bytes' ? `${Math.round(done / 1e6)} MB` : `${done} ${this.unit}`;
    const share = total ? ` (${Math.min(100, Math.floor((100 * done) / total))}%)` : '';
    const text = visible(`${this.label}: ${amount}${share}`);
    this.drawn = process.stderr.isTTY;
    this.dueMs = nowMs + (this.drawn ? REDRAW_MS : LOG_MS);
    process.stderr.write(this.drawn ? CLEAR_LINE + text : `${text}\n`);
  };

  /** Clears the line for what is printed next. */
  end(): void {
    if (this.drawn) process.stderr.write(CLEAR_LINE);
    this.drawn = false;
  }
}
