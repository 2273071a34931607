import { existsSync, readFileSync } from 'node:fs';
import { cosignCheckpoint, peekCheckpoint, verifyCosignatures } from '@aegis/evidence';
import { SettingsError } from '@aegis/ledger';
import { saveFile } from '@aegis/ledger/files';
import type { Logger } from 'pino';
import type { Copy } from './copy.ts';
import { Peer } from './peer.ts';
import type { Settings } from './settings.ts';

const RETRY_PEERS_MS = 2000;

/** Cosigns the copy's latest committed checkpoint, gathers the peers' cosignatures, and holds the result. */
export class Cosigner {
  readonly peers: Peer[];
  note: string | undefined;
  private retryAtMs = 0;

  constructor(
    private readonly settings: Settings,
    private readonly copy: Copy,
    private readonly log: Logger,
  ) {
    const file = settings.checkpoint_file;
    this.peers = settings.peers.map(({ url, key }) => new Peer(url, key));
    this.note = existsSync(file) ? readFileSync(file, 'utf8') : undefined;
    // Starting over under the same key could cosign a second history.
    if (this.size > (copy.committed.checkpoint?.size ?? 0)) {
      throw new SettingsError(
        `${file} covers more than the copy beside it holds; put the copy back, or start a witness in a new folder`,
      );
    }
  }

  get size(): number {
    return this.note === undefined ? 0 : peekCheckpoint(this.note).size;
  }

  /** Publishes nothing once `stop` has aborted. */
  async update(stop: AbortSignal): Promise<void> {
    const { settings, copy } = this;
    const { checkpoint } = copy.committed;
    if (!checkpoint) return;
    const held = checkpoint.size === this.size ? this.note : undefined;
    if (held !== undefined && performance.now() < this.retryAtMs) return;
    const { verifier_key, key } = settings;
    const nowSeconds = Math.floor(Date.now() / 1000);
    const own =
      held ??
      checkpoint.note + cosignCheckpoint(checkpoint.note, verifier_key.name, key, nowSeconds);
    const lacking = this.peers.filter((peer) => verifyCosignatures(own, [peer.key]).length === 0);
    const lines = await Promise.all(
      lacking.map(async (peer) => {
        const before = peer.problem;
        const line = await peer.cosign(checkpoint, copy.tree, stop);
        if (peer.problem !== undefined && peer.problem !== before && !stop.aborted)
          this.log.warn({ peer: peer.key.name }, `a peer did not cosign: ${peer.problem}`);
        return line;
      }),
    );
    const isUnanimous = !lines.includes('');
    this.retryAtMs = isUnanimous ? Infinity : performance.now() + RETRY_PEERS_MS;
    const note = own + lines.join('');
    if (stop.aborted || note === this.note) return;
    // A peer's outage must not cost the last checkpoint that it did cosign.
    if (isUnanimous && this.peers.length > 0) saveFile(settings.unanimous_file, note);
    saveFile(settings.checkpoint_file, note);
    this.note = note;
  }
}
