import { setTimeout as sleep } from 'node:timers/promises';
import { once } from 'node:events';
import { BOUNDS, type Report } from '@aegis/protocol';
import {
  UnavailableError,
  type AegisClient,
  type Attachments,
  type ReleaseResult,
} from '@aegis/sdk';
import { messageOf, type Log } from '../error.ts';
import type { Case } from './case.ts';
import { MAX_MESSAGE_BYTES } from './messages.ts';

const PROGRESS_EVERY_MS = 5000;
const RECORDING_PATIENCE_MS = 300_000;
const RECORDING_RETRY_MS = 1000;
const MAX_UNRECORDED_BYTES = 256 * 1024 * 1024;

export interface Hearing {
  signal: AbortSignal;
  /** Told at once, and then every few seconds, while a person is awaited. */
  onWaiting: (notice: string) => void;
}

export type Decision = { releases: ReleaseResult[] } | { refusal: string };

export interface Ending extends Omit<Report, 'at'> {
  /** The server's answer. */
  answer?: Buffer | undefined;
}

/** One agent's dealings with the cell: asks before a call, and records after it. */
export class Gate {
  private readonly errands = new Set<Promise<void>>();
  private unrecordedBytes = 0;
  private isClosing = false;

  constructor(
    private readonly client: AegisClient,
    private readonly log: Log,
  ) {}

  /** Never rejects: whatever goes wrong is a refusal. */
  async decide(asked: Case, hearing: Hearing): Promise<Decision> {
    if (this.unrecordedBytes > MAX_UNRECORDED_BYTES)
      return { refusal: 'earlier results have yet to be recorded; try again shortly' };
    const { action, resources, params, content } = asked;
    const bytes = Buffer.from(JSON.stringify(content));
    // Each release has its own copy, for its own approvers.
    if (bytes.length * resources.length > MAX_MESSAGE_BYTES)
      return {
        refusal: `a call's arguments, times its paths, are at most ${MAX_MESSAGE_BYTES} bytes`,
      };
    const attachments = Object.keys(content).length > 0 ? inParts('arguments', bytes) : undefined;
    const refused = new AbortController();
    const refuse = (why: string): void => refused.abort(why);
    const onAbort = (): void => refuse('the call was cancelled');
    hearing.signal.addEventListener('abort', onAbort);
    const releases: ReleaseResult[] = [];
    const hear = async (resource: string): Promise<void> => {
      const first = await this.client.ask({ action, resource, params, attachments });

      const last = await this.outcomeOf(first, { ...hearing, signal: refused.signal });
      if (last.observed)
        this.log(`observed, and would be denied: ${last.reasons.join('; ')} (release ${last.id})`);
      if (last.outcome === 'permitted' || last.observed) releases.push(last);
      else refuse(`${last.outcome}: ${last.reasons.join('; ')} (release ${last.id})`);
    };
    await Promise.all(
      resources.map((resource) =>
        hear(resource).catch((error: unknown) => refuse(messageOf(error))),
      ),
    );
    hearing.signal.removeEventListener('abort', onAbort);
    if (!refused.signal.aborted) return { releases };
    this.conclude(releases, { status: 'failed', detail: 'it was not forwarded' });
    return { refusal: String(refused.signal.reason) };
  }

  /** Records in the background, so that the caller does not wait for its result to be stored. */
  conclude(releases: readonly ReleaseResult[], { answer, status, detail }: Ending): void {
    const [first] = releases;
    if (!first) return;
    const size = answer?.length ?? 0;
    const permitted = releases.filter(({ observed }) => !observed);
    const payload = {
      status,
      detail: detail ?? null,
      releases: releases.map(({ id }) => id),
      observed: permitted.length < releases.length,
    };
    const options = { release: first.id, attachments: answer && inParts('result', answer) };
    this.unrecordedBytes += size;
    this.run(`the outcome of release ${first.id}`, async () => {
      // The report comes last, so that whoever sees it can also find the result.
      await this.persist(() => this.client.record('mcp.result', payload, options)).finally(
        () => (this.unrecordedBytes -= size),
      );
      await Promise.all(
        permitted.map(({ id }) => this.persist(() => this.client.report(id, status, detail))),
      );
    });
  }

  /** Finishes recording, with one more try for what the cell has not taken. */
  async close(): Promise<void> {
    this.isClosing = true;
    while (this.errands.size > 0) await Promise.all(this.errands);
  }

  private async outcomeOf(release: ReleaseResult, hearing: Hearing): Promise<ReleaseResult> {
    if (release.outcome !== 'pending') return release;
    const { id } = release;
    const aborted = once(hearing.signal, 'abort').then(() => release);
    try {
      while (release.outcome === 'pending' && !hearing.signal.aborted) {
        hearing.onWaiting(`AEGIS release ${id} is pending: ${release.reasons.join('; ')}`);
        release = await Promise.race([
          this.client.wait(id, { waitMs: PROGRESS_EVERY_MS }),
          aborted,
        ]);
      }
      return release;
    } finally {
      if (release.outcome === 'pending')
        this.run(`the cancellation of ${id}`, () => this.cancel(id));
    }
  }

  private async cancel(id: string): Promise<void> {
    const last = await this.persist(() => this.client.cancel(id));
    if (last.outcome === 'permitted')
      this.conclude([last], { status: 'failed', detail: 'it was not forwarded' });
  }

  private run(what: string, task: () => Promise<void>): void {
    const errand = task()
      .catch((error: unknown) => this.log(`${what} was not recorded: ${messageOf(error)}`))
      .finally(() => this.errands.delete(errand));
    this.errands.add(errand);
  }

  private async persist<T>(task: () => Promise<T>): Promise<T> {
    const giveUpMs = performance.now() + RECORDING_PATIENCE_MS;
    for (;;) {
      try {
        return await task();
      } catch (error) {
        const isPatient = !this.isClosing && performance.now() < giveUpMs;
        if (!(error instanceof UnavailableError) || !isPatient) throw error;
        await sleep(RECORDING_RETRY_MS);
      }
    }
  }
}

/** A message may be larger than one attachment. Its parts are `NAME`, `NAME.2` and so on. */
function inParts(name: string, bytes: Buffer): Attachments {
  const parts: Attachments = {};
  for (let part = 1, start = 0; start < bytes.length; part++, start += BOUNDS.attachmentBytes)
    parts[part > 1 ? `${name}.${part}` : name] = bytes.subarray(
      start,
      start + BOUNDS.attachmentBytes,
    );
  return parts;
}
