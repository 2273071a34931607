const KIB = 1024;
const MIB = 1024 * KIB;

/** Every stated limit. Sizes follow from the 1 MiB that one NATS message can hold. */
export const BOUNDS = {
  messageBytes: MIB,
  /** Of a block's events; the rest of a message is left for its certificate. */
  blockEventBytes: 960 * KIB,
  envelopeBytes: 640 * KIB,
  requestBytes: 256 * KIB,
  requestsPerEnvelope: 64,
  recordsPerEnvelope: 1024,
  logPageReleases: 1000,
  jsonDepth: 64,
  attachmentBytes: 16 * MIB,
  attachmentsPerRequest: 32,
  secretBytes: 64 * KIB,
  /** Of the ledger and of agents' bundles. */
  streamsPerReader: 8,
  /** Each holds a fold of the ledger in memory, and a fleet is large. */
  streamsOfAllAgents: 16,
  /** How long a reader may leave a stream unread. */
  streamStallMs: 120_000,
  statementLength: 16_000,
  reasons: 16,
  reasonLength: 1000,
  clockSkewMs: 60_000,
  envelopeLifeMs: 300_000,
  longPollMs: 20_000,
  /** How long a sign-in link may go unused, and how long the sign-in may then last. */
  signInLinkMs: 600_000,
  signInMs: 7 * 24 * 3_600_000,
  /** Unused links included. */
  signInsPerOperator: 256,
  inboxItems: 100,
  leaseMs: 30 * 24 * 3_600_000,
  shortestTetherMs: 1000,
  longestTetherMs: 3_600_000,
  tethersPerAgent: 20_000,
  /** Of a freeze or a rollback: prefixes, and releases named. */
  scopeItems: 1000,
  /** Requests that wait for the cell's services; releases that wait for people are not among them. */
  inFlight: 4096,
  inFlightPerAgent: 2048,
  /** Releases that a user's lens is given at once. */
  docket: 256,
  /** Incidents that the swarm has yet to finish. */
  incidents: 256,
  incidentsPerAgent: 64,
  plansPerCase: 32,
  openPerAgent: 20_000,
  openBytesPerAgent: 128 * MIB,
} as const;

/** Cuts reasons down to what an event may carry. */
export function boundReasons(reasons: readonly string[]): string[] {
  return reasons
    .slice(0, BOUNDS.reasons)
    .map((reason) =>
      reason.length <= BOUNDS.reasonLength
        ? reason.toWellFormed()
        : `${reason.slice(0, BOUNDS.reasonLength - 1).toWellFormed()}…`,
    );
}
