import type { Reply } from '@aegis/protocol';

/** Heartbeats go to the watchdog, and all else to capture's door. */
export type Route = 'submit' | 'heartbeat';

export interface Transport {
  /** @throws UnavailableError when no reply came, whether or not the envelope arrived. */
  submit(envelope: string, timeoutMs: number, route: Route): Promise<Reply>;
  close(): Promise<void>;
}
