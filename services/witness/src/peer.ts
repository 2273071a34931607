import { fromHex, toBase64, verifyCosignatures, type VerifierKey } from '@aegis/evidence';
import type { SealedCheckpoint } from '@aegis/verifier/export';
import type { TreeFile } from './tree-file.ts';

const TIMEOUT_MS = 5000;
const MAX_REPLY_BYTES = 64 * 1024;

const MEANINGS: Record<number, string> = {
  403: 'it does not know the cell, or its present key',
  404: 'it does not know the cell, or serves no add-checkpoint at that URL',
  409: 'it has cosigned another checkpoint of this size, or another party submits to it too',
  422: 'it refuses the consistency proof, so it has cosigned another history of this cell',
};

/** Another witness, which speaks C2SP tlog-witness. */
export class Peer {
  /** Why the last request brought no cosignature. */
  problem: string | undefined;
  /** What it last cosigned. A wrong guess draws the right size. */
  size = 0;

  constructor(
    readonly url: string,
    readonly key: VerifierKey,
  ) {}

  /** Its verified cosignature line, or empty text and a `problem`. */
  async cosign(checkpoint: SealedCheckpoint, tree: TreeFile, stop: AbortSignal): Promise<string> {
    try {
      const line = await this.ask(checkpoint, tree, stop);
      this.size = checkpoint.size;
      this.problem = undefined;
      return line;
    } catch (error) {
      const { message, cause } = error as Error;
      this.problem = cause instanceof Error ? `${message}: ${cause.message}` : message;
      return '';
    }
  }

  private async ask(
    checkpoint: SealedCheckpoint,
    tree: TreeFile,
    stop: AbortSignal,
  ): Promise<string> {
    const { note, size } = checkpoint;
    const submit = (): Promise<Reply> => {
      const oldSize = Math.min(this.size, size);
      return addCheckpoint(this.url, oldSize, tree.consistencyPath(oldSize, size), note, stop);
    };
    let reply = await submit();
    if (reply.status === 409 && /^\d{1,15}\n?$/.test(reply.body)) {
      this.size = Number(reply.body);
      if (this.size > size)
        throw new Error(`it has cosigned ${this.size} messages, more than this witness has seen`);
      reply = await submit();
    }
    if (reply.status !== 200)
      throw new Error(
        `HTTP ${reply.status}: ${MEANINGS[reply.status] ?? 'it gave no cosignature'}`,
      );
    // One line at a time, so that nothing unverified reaches the held checkpoint.
    const line = reply.body
      .split('\n')
      .filter((each) => each.startsWith(`— ${this.key.name} `))
      .find((each) => verifyCosignatures(`${note}${each}\n`, [this.key]).length > 0);
    if (line === undefined) throw new Error('its answer has no cosignature under the key given');
    return `${line}\n`;
  }
}

interface Reply {
  status: number;
  body: string;
}

export async function addCheckpoint(
  url: string,
  oldSize: number,
  path: readonly string[],
  note: string,
  stop: AbortSignal,
): Promise<Reply> {
  const proof = path.map((hash) => `${toBase64(fromHex(hash))}\n`).join('');
  const deadline = new AbortController();
  const abort = (): void => deadline.abort(new Error('it did not answer in time'));
  const timer = setTimeout(abort, TIMEOUT_MS);
  stop.addEventListener('abort', abort);
  try {
    const response = await fetch(`${url.replace(/\/$/, '')}/add-checkpoint`, {
      method: 'POST',
      body: `old ${oldSize}\n${proof}\n${note}`,
      redirect: 'error',
      signal: deadline.signal,
    });
    let body = Buffer.alloc(0);
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      body = Buffer.concat([body, chunk]);
      if (body.length > MAX_REPLY_BYTES) throw new Error('its answer is too long');
    }
    return { status: response.status, body: body.toString() };
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
  }
}
