import type { SigningKey } from '@aegis/evidence';
import {
  explainMissing,
  isAuthentic,
  isoTime,
  obstacleTo,
  tally,
  termsOf,
  type Cell,
  type Payload,
  type Release,
  type Tally,
} from '@aegis/protocol';
import type { Hearing } from './hearing.ts';

/** `termsOf` signs a handover with it, which an audit has no use for. */
const NO_KEY: SigningKey = { publicKey: '', seed: '', sign: () => '' };

/** Why neither key may sign the release, whatever its votes. */
export function barTo(cell: Cell, release: Release): string | undefined {
  if (!isAuthentic(release.origin))
    return `${release.origin.agent} did not validly sign the request`;
  const terms = termsOf(cell, release, NO_KEY);
  return obstacleTo(cell, release)?.reason ?? (typeof terms === 'string' ? terms : undefined);
}

/** What is wrong with a signer's having said that only observing rules deny the release. */
export function observingProblem(
  { court: { cell }, timeMs }: Hearing,
  release: Release,
  config: number,
): string | undefined {
  const { observed, deadlineMs } = tally(cell, release);
  if (!observed) return 'the rules and the votes do not come to that';
  if (timeMs >= deadlineMs) return `it had expired at ${isoTime(deadlineMs)}`;
  if (config !== cell.state.versions.config)
    return 'it names another configuration than the one in force';
  return isAuthentic(release.origin) ? obstacleTo(cell, release)?.reason : barTo(cell, release);
}

/** What is wrong with a signer's having signed this. */
export function signingProblem(
  { court: { cell }, timeMs }: Hearing,
  release: Release,
  count: Tally,
  signed: Pick<Payload<'release.attested'>, 'config' | 'changes_root'>,
): string | undefined {
  if (count.denials.length > 0) return `the votes deny it: ${count.denials.join('; ')}`;
  if (count.result !== 'approved')
    return `it lacked its quorum: ${explainMissing(cell, release, count).join('; ')}`;
  if (timeMs >= count.deadlineMs) return `it had expired at ${isoTime(count.deadlineMs)}`;
  if (signed.config !== cell.state.versions.config)
    return 'it names another configuration than the one in force';
  if (!isAuthentic(release.origin) || obstacleTo(cell, release)) return barTo(cell, release);
  const terms = termsOf(cell, release, NO_KEY);
  if (typeof terms === 'string') return terms;
  return terms.changes_root === signed.changes_root
    ? undefined
    : 'the signed changes are not those that the ledger gives';
}
