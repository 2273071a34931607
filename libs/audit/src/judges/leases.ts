import { obstacleToPermit } from '@aegis/protocol';
import type { Hearing, Judges } from './hearing.ts';

/** What custody does. It may refuse or end a lease for what only it knows, such as a stop that is not yet recorded. */
export const LEASE_JUDGES: Judges = {
  'lease.granted': ({ releases, expires_ms }, hearing) => {
    for (const release of releases) {
      hearing.court.found.recomputed.leases++;
      const problem = grantProblem(hearing, release, expires_ms);
      hearing.object('lease', problem && `custody granted a lease, but ${problem}`, release);
    }
    hearing.isFirst('extend', '');
  },

  'lease.renewed': ({ releases, expires_ms }, hearing) => {
    for (const release of releases) {
      hearing.court.found.recomputed.leases++;
      const problem = renewalProblem(hearing, release, expires_ms);
      hearing.object('lease', problem && `custody renewed its lease, but ${problem}`, release);
    }
    hearing.isFirst('extend', '');
  },

  'lease.ended': ({ releases }, hearing) => {
    for (const release of releases) hearing.isFirst('close', release);
  },
};

/** Custody ends what it must before it hands out anything more. Each lease left running is reported once. */
export function judgeRevocations(hearing: Hearing, reported: Set<string>): void {
  if (!hearing.has('extend', '')) return;
  const { revoking, claims } = hearing.court.books.leases;
  for (const release of revoking) {
    if (hearing.has('close', release) || reported.has(release)) continue;
    reported.add(release);
    const doom = claims.get(release)?.doom ?? '';
    hearing.object(
      'revocation',
      `custody went on granting and left this lease running, though it had to end: ${doom}`,
      release,
    );
  }
}

function grantProblem(hearing: Hearing, release: string, expiresMs: number): string | undefined {
  const { court, timeMs } = hearing;
  const claim = court.books.leases.claims.get(release);
  if (!claim) return 'no permit under both keys was waiting for one';
  if (claim.grantedMs !== undefined || !hearing.isFirst('grant', release))
    return 'the permit had had one already';
  if (timeMs >= claim.expiresMs) return 'the permit had expired';
  if (expiresMs > timeMs + claim.ttlMs) return 'it lasts longer than its credential allows';
  return claim.doom ?? obstacleToPermit(court.cell, release, claim);
}

function renewalProblem(
  { court, timeMs }: Hearing,
  release: string,
  expiresMs: number,
): string | undefined {
  const claim = court.books.leases.claims.get(release);
  if (claim?.grantedMs === undefined || timeMs >= claim.expiresMs) return 'it had no live lease';
  if (!claim.renewing) return 'its holder had not asked';
  const latestMs = Math.min(timeMs + claim.ttlMs, claim.grantedMs + claim.renewMs);
  return expiresMs > latestMs ? 'for longer than its credential and tier allow' : claim.doom;
}
