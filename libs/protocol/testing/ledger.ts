import {
  canonicalJson,
  generateSigningKey,
  openBlock,
  sealBlock,
  type Block,
  type BlockDraft,
  type SigningKey,
  type Trust,
} from '@aegis/evidence';
import type { Change } from '@aegis/policy';
import {
  configResource,
  createGenesis,
  POLICY_RESOURCE,
  WRITERS,
  type Cell,
  type Draft,
  type EventType,
  type LedgerMessage,
  type Payload,
  type IdentitySection,
  type ServiceName,
} from '../src/index.ts';
import { askedIn, type Asked } from './asked.ts';
import { FakeClock } from './clock.ts';
import { testPolicy, type PolicyParts } from './policy.ts';
import { TestReader } from './reader.ts';

export interface CellSetup extends PolicyParts {
  clock?: FakeClock;
}

/**
 * A new cell's ledger in memory, and every key. It has the agents `demo` and `other`, the operators
 * `admin`, `second-operator` and `sre` (alone in the group `sre`), and the credential `demo-token`.
 */
export class TestLedger {
  readonly clock: FakeClock;
  readonly trust: Trust;
  readonly messages: LedgerMessage[] = [];
  /** Follows every writer, with the index. */
  readonly auditor: TestReader;
  private readonly keys = new Map<string, SigningKey>();

  constructor({ clock = new FakeClock(), ...policy }: CellSetup = {}) {
    this.clock = clock;
    const identities = [
      this.identity('agents', 'demo'),
      this.identity('agents', 'other'),
      this.identity('operators', 'admin'),
      this.identity('operators', 'second-operator'),
      this.identity('operators', 'sre', { groups: ['sre'] }),
    ];
    const serviceKeys = Object.fromEntries(WRITERS.map((name) => [name, this.key(name)]));
    const { trust, bytes } = createGenesis({
      serviceKeys: serviceKeys as Record<ServiceName, SigningKey>,
      resources: {
        [POLICY_RESOURCE]: { source: testPolicy(policy) },
        [configResource('credentials', 'demo-token')]: { backend: 'token', ttl_ms: 60_000 },
        ...Object.fromEntries(identities.map(({ set, document }) => [set, document])),
      },
      nowMs: clock.nowMs(),
    });
    this.trust = trust;
    this.publish('signer-aegis', bytes);
    this.auditor = new TestReader(this);
  }

  /** The fold of everything written so far. */
  get view(): Cell {
    return this.auditor.cell;
  }

  /** The key of a service or an identity. Any other name gets a key that the cell does not know. */
  key(name: string): SigningKey {
    const key = this.keys.get(name) ?? generateSigningKey();
    this.keys.set(name, key);
    return key;
  }

  /** The change that registers a name, with its own key unless given another's. */
  identity(
    section: IdentitySection,
    name: string,
    { keyOf = name, groups = [] }: { keyOf?: string; groups?: string[] } = {},
  ): Extract<Change, { set: string }> {
    const document = { keys: [this.key(keyOf).publicKey], groups };
    return { set: configResource(section, name), document };
  }

  /** Appends one block under a service's key, whether or not that service would. */
  write(writer: string, ...drafts: Draft[]): LedgerMessage {
    return this.publish(writer, this.seal(writer, drafts));
  }

  /** The writer's next block, not yet published. */
  seal(
    writer: string,
    drafts: Draft[],
    { key = this.key(writer), ...altered }: Partial<BlockDraft> & { key?: SigningKey } = {},
  ): Uint8Array {
    const { chains } = this.auditor.read();
    const [count, head] = chains.head(writer);
    const draft = {
      chain: chains.identity(writer),
      count,
      head,
      issuedAt: new Date(Math.max(this.clock.nowMs(), chains.timeMs(writer))).toISOString(),
      nonce: 'test',
      read: { sequence: this.messages.length, heads: chains.heads() },
      events: drafts.map(({ type, payload }) => ({ type, payload: canonicalJson(payload) })),
    };
    return sealBlock({ ...draft, ...altered }, key).bytes;
  }

  publish(writer: string, bytes: Uint8Array): LedgerMessage {
    const message = { sequence: this.messages.length + 1, writer, bytes };
    this.messages.push(message);
    return message;
  }

  block(sequence: number): Block {
    const { writer, bytes } = this.messages[sequence - 1]!;
    return openBlock(bytes, this.key(writer).publicKey);
  }

  /**
   * The payload of every event of a type, in order, whether or not readers took it. An event about
   * several releases is listed once for each.
   */
  events<Type extends EventType>(
    type: Type,
    by?: string,
  ): (Omit<Payload<Type>, 'releases'> & Partial<Asked>)[] {
    return this.messages
      .filter(({ writer }) => by === undefined || writer === by)
      .flatMap(({ bytes }) => Buffer.from(bytes).toString().split('\n'))
      .filter((line) => line.startsWith(`${type} `))
      .flatMap((line) => {
        const { releases, ...said } = JSON.parse(line.slice(type.length));
        return releases?.map((ref: string) => ({ ...said, ...askedIn(ref) })) ?? said;
      });
  }
}
