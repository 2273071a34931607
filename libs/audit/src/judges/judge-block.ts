import type { Block } from '@aegis/evidence';
import { decodePayload, type Chains, type EventType } from '@aegis/protocol';
import { CASE_JUDGES } from './cases.ts';
import { CONTROL_JUDGES } from './controls.ts';
import { ENDING_JUDGES } from './endings.ts';
import { Hearing, type Cited, type Court } from './hearing.ts';
import { judgeRevocations, LEASE_JUDGES } from './leases.ts';
import { VOTE_JUDGES } from './votes.ts';

/** The writers whose decisions follow from the ledger alone. */
export const DECIDERS: ReadonlySet<string> = new Set([
  'lens-policy',
  'lens-swarm',
  'quorum',
  'signer-cortex',
  'signer-aegis',
  'custody',
]);

const JUDGES = new Map(
  Object.entries({
    ...VOTE_JUDGES,
    ...CASE_JUDGES,
    ...ENDING_JUDGES,
    ...LEASE_JUDGES,
    ...CONTROL_JUDGES,
  }) as [string, (payload: unknown, hearing: Hearing) => void][],
);

export function isDecision(writer: string, eventType: string): boolean {
  return DECIDERS.has(writer) && JUDGES.has(eventType);
}

export function cite(
  sequence: number,
  { certificate }: Pick<Block, 'certificate'>,
  index = 0,
): Cited {
  const { agent_id: writer, event_count, block } = certificate;
  return { sequence, writer, seq_number: event_count - block.size + index + 1 };
}

/** Recomputes deciders' blocks. */
export class BlockJudge {
  private readonly leasesLeftRunning = new Set<string>();

  constructor(
    private readonly court: Court,
    private readonly chains: Chains,
  ) {}

  /** The fold must stand at the sequence that the block's certificate says its writer had read. */
  judge(sequence: number, block: Block): void {
    const { certificate, events } = block;
    const hearing = new Hearing(
      this.court,
      Date.parse(certificate.issued_at),
      cite(sequence, block),
    );
    hearing.object('read_position', this.readingProblem(block));
    events.forEach((event, index) => {
      const judge = JUDGES.get(event.type);
      const payload =
        judge && decodePayload(certificate.agent_id, event as typeof event & { type: EventType });
      if (!payload) return;
      hearing.cited = cite(sequence, block, index);
      judge(payload, hearing);
    });
    judgeRevocations(hearing, this.leasesLeftRunning);
  }

  /** An append is conditional on the writer's last, so nobody can claim not to have read that far. */
  private readingProblem({ certificate: { agent_id: writer, block } }: Block): string | undefined {
    if (this.chains.head(writer)[1] !== block.prev_hash)
      return `${writer} claims to have read only to message ${block.read.sequence}, before its own last block`;
    const [other] =
      Object.entries(block.read.heads).find(
        ([name, [, hash]]) => this.chains.head(name)[1] !== hash,
      ) ?? [];
    return (
      other &&
      `${writer} names a head of ${other} that was not its head at message ${block.read.sequence}`
    );
  }
}
