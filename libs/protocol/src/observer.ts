import type { Ending, Received, Release } from './release.ts';
import type { Stop } from './stops.ts';

/** What a service can hear of the fold. Each is called after the fold has taken the change. */
export interface CellObserver {
  received?(received: Received): void;
  opened?(release: Release): void;
  /** Something was said of the release, or the rules changed under it. */
  touched?(release: Release): void;
  ended?(release: Release, ending: Ending): void;
  /** A request reused the id of a release that has ended. Needs the index. */
  repeated?(id: string, sequence: number): void;
  /** Something under `aegis/` changed. */
  reconfigured?(): void;
  stopped?(stop: Stop): void;
  tethered?(id: string): void;
  severed?(id: string, cause: 'lapsed' | 'closed'): void;
  restored?(): void;
}
