import type { Reply } from '@aegis/protocol';

export interface Transport {
  /** @throws UnavailableError when no reply came, whether or not the envelope arrived. */
  submit(envelope: string, timeoutMs: number): Promise<Reply>;
  close(): Promise<void>;
}
