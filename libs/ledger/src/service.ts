import type { SigningKey, Trust } from '@aegis/evidence';
import type { Head, Indexing } from '@aegis/protocol';
import type { Logger } from 'pino';
import type { Clock } from './clock.ts';
import type { SnapshotStore } from './disk-store.ts';
import type { Shelf } from './files/shelf.ts';
import type { Ledger } from './ledger.ts';
import type { Metrics } from './telemetry.ts';

export interface ServiceDefinition {
  name: string;
  /** Writers to read besides this one and those that the fold needs; `all` takes strays too. */
  follows: readonly string[] | 'all';
  /** Whether it keeps the on-disk index of past releases and revisions. */
  indexed: Indexing;
  /** See `ReplicaOptions`. */
  bystander?: boolean;
  /** Whether it keeps the ledger's head outside NATS and the index, to notice a loss of all three. */
  anchored?: boolean;
  /** Writers whose blocks seldom give it anything to do, and are read with the next one that does. */
  unhurried?: readonly string[];
}

export interface RuntimeParts {
  trust: Trust;
  /** The service's first key. */
  key: SigningKey;
  shelf: Shelf;
  ledger: Ledger;
  store: SnapshotStore;
  clock: Clock;
  log: Logger;
  metrics: Metrics;
  /** The runtime has stopped, and its state must not be used again. */
  onFailure(error: unknown): void;
}

export interface Health {
  ready: boolean;
  reason?: string | undefined;
  revision: number;
  frozen: boolean;
  /** Of the AEGIS-key signer's chain, which every service reads. */
  head: Head;
}
