import { brokenLink, EventChecker, type EventRun } from './bundle-events.ts';
import { checkSigner, isWriterChain, type Anchor, type BundleSigner } from './bundle-signer.ts';
import { expectBundleHead, type BundleCertificate, type BundleHead } from './bundle.ts';
import { genesisHash, type ChainIdentity } from './chain.ts';
import { EvidenceError } from './errors.ts';
import { expectShape, isObject } from './shape.ts';

export interface CheckedBundle {
  /**
   * `writer`: the chain of one of a cell's services, up to one of its blocks.
   * `agent`: a cell's statement of an agent's events. `log`: whatever the given key's holder chose to sign.
   */
  kind: 'writer' | 'agent' | 'log';
  chain: ChainIdentity;
  certificate: BundleCertificate;
  signer: BundleSigner;
  events: number;
  withheld: number;
  firstTime: string;
  lastTime: string;
}

/** Checks a whole bundle, from a parser that is strict. */
export function checkBundle(bundle: unknown, anchor: Anchor): CheckedBundle {
  expectShape(isObject(bundle), 'the bundle', 'an object');
  const { events, ...head } = bundle;
  const checker = new BundleChecker(head);
  expectShape(Array.isArray(events), 'events', 'a list');
  for (const event of events) checker.add(event);
  return checker.finish(anchor);
}

/** Checks a bundle whose events come one at a time. Nothing is established until `finish` returns. */
export class BundleChecker extends EventChecker {
  readonly bundle: BundleHead;

  /** @param head The bundle without `events`. */
  constructor(head: unknown) {
    expectBundleHead(head);
    super(0, genesisHash(head.chain));
    this.bundle = head;
  }

  finish(anchor: Anchor): CheckedBundle {
    return concludeBundle(this.bundle, this.run, anchor);
  }
}

/**
 * Ties checked events to their head, for a reader that may meet the head last.
 * @param fault What stopped the run early. A wrong origin lies before it, and so is reported first.
 */
export function concludeBundle(
  head: BundleHead,
  run: EventRun | undefined,
  anchor: Anchor,
  fault?: EvidenceError,
): CheckedBundle {
  const { chain, certificate } = head;
  const genesis = genesisHash(chain);
  if (run && (run.from.count !== 0 || run.from.head !== genesis)) throw brokenLink(1);
  if (fault) throw fault;
  checkCertified(
    certificate,
    { ...chain, genesis_hash: genesis },
    run?.to ?? { count: 0, head: genesis },
  );
  const signer = checkSigner(head, anchor);
  if (run === undefined) throw nothingChecked();
  const kind = isWriterChain(head) ? 'writer' : 'trust' in anchor ? 'agent' : 'log';
  const { to, withheld, firstTime, lastTime } = run;
  return { kind, chain, certificate, signer, events: to.count, withheld, firstTime, lastTime };
}

/** Compares a certificate with the identity, origin, length and ending of the chain that came with it. */
export function checkCertified(
  certificate: Record<string, unknown>,
  origin: Record<'chain_id' | 'agent_id' | 'genesis_hash', string>,
  end: EventRun['to'],
): void {
  for (const name of ['chain_id', 'agent_id', 'genesis_hash'] as const) {
    if (certificate[name] !== origin[name]) {
      throw new EvidenceError('certificate', `the certificate's ${name} is not the chain's`);
    }
  }
  if (certificate.event_count !== end.count) {
    const certified = Number(certificate.event_count);
    throw new EvidenceError(
      'certificate',
      `the certificate's event_count is ${certified}, but the chain's length is ${end.count}`,
    );
  }
  if (certificate.head_hash !== end.head) {
    throw new EvidenceError(
      'certificate',
      "the certificate's head_hash is not the chain's last hash",
    );
  }
}

export function nothingChecked(): EvidenceError {
  return new EvidenceError(
    'chain',
    'it is properly signed, but holds no events, so nothing was checked',
  );
}
