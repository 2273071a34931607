import type { Handover } from '@aegis/evidence';
import type { Change } from '@aegis/policy';
import type { Cell } from './cell.ts';
import type { EventHandlers, Payload, Recorded } from './events.ts';
import { LedgerDamage } from './ledger-damage.ts';
import { obstacleTo } from './obstacles.ts';
import { changesState, type Ending, type Release } from './release.ts';
import { currentPlan } from './rollback-plan.ts';
import { isoTime } from './time.ts';

type Permitted = Payload<'release.permitted'>;

/** How the AEGIS key has ended releases. A permit counts only together with the Cortex key's signature. */
export function foldOutcomes(cell: Cell): EventHandlers {
  return {
    'release.permitted': (payload, recorded) => {
      for (const release of cell.named(payload.releases)) {
        const flaw = flawIn(cell, release, payload, recorded.timeMs);
        if (flaw)
          end(
            cell,
            release,
            endingOf(cell, 'denied', [`the AEGIS key's permit is void: ${flaw}`], recorded),
          );
        else permit(cell, release, payload, recorded);
      }
    },

    'release.refused': ({ releases, outcome, reasons, observed }, recorded) => {
      const isClaimed = outcome === 'denied' && observed === cell.state.versions.config;
      for (const release of cell.named(releases)) {
        const ending = endingOf(cell, outcome, reasons, recorded);
        if (isClaimed && release.observation?.config === observed && !obstacleTo(cell, release))
          ending.observed = true;
        end(cell, release, ending);
      }
    },

    // A reader without the index took the repeat for a new release. One with it heeds this too, or a
    // false claim would leave the two with different releases open.
    'release.repeated': ({ release: id, sequence }, recorded) => {
      const release = cell.open.get(id);
      if (release?.position[0] === sequence)
        end(cell, release, endingOf(cell, 'cancelled', [], recorded));
    },

    'permit.redeemed': ({ release, redemption, by }, { timeMs }) => {
      cell.index?.releases.redeem(release, { by, redemption, at: isoTime(timeMs) });
    },
  };
}

function flawIn(
  cell: Cell,
  release: Release,
  payload: Permitted,
  timeMs: number,
): string | undefined {
  const { config, revision } = cell.state.versions;
  const { attestation, request } = release;
  if (
    attestation?.config !== config ||
    payload.config !== config ||
    attestation.changesRoot !== payload.changes_root ||
    timeMs >= attestation.expiresMs
  ) {
    return "it lacks the Cortex key's unexpired signature on the same terms, under the configuration in force";
  }
  if (payload.revision !== (changesState(request) ? revision + 1 : undefined))
    return 'it names the wrong revision';
  if (handoverOf(cell, release, payload) === null) return 'both keys did not sign the handover';
  return obstacleTo(cell, release)?.reason;
}

/** Undefined if the release replaces no signer's key, and null if it does without both signatures. */
function handoverOf(
  { roster }: Cell,
  { request, attestation }: Release,
  { handover: aegis }: Permitted,
): Handover | null | undefined {
  const next = request.changes && roster.handoverFor(request.changes);
  if (!next) return undefined;
  const cortex = attestation?.handover;
  return roster.isSignedBy('signer-cortex', next.text, cortex) &&
    roster.isSignedBy('signer-aegis', next.text, aegis)
    ? { keys: next.keys, cortex, aegis }
    : null;
}

function permit(cell: Cell, release: Release, payload: Permitted, recorded: Recorded): void {
  const { id, request, origin, attestation } = release;
  const { operation } = request;
  const { revision } = payload;
  const ending = endingOf(cell, 'permitted', [], recorded);
  ending.expiresMs = Math.min(payload.expires_ms, attestation?.expiresMs ?? 0);
  ending.revision = revision;
  // It leaves first, so that a policy which it brings does not void its own votes.
  cell.open.delete(id);
  if (revision !== undefined) {
    const handover = handoverOf(cell, release, payload);
    if (handover) cell.roster.addHandover(handover, revision);
    cell.revise(
      revision,
      changesOf(cell, release, payload),
      { agent: origin.agent, action: request.action, release: id },
      recorded,
    );
  }
  if (operation) {
    // A tag on the present state marks the present moment; one on a past revision, that revision's.
    const isPastTag = operation.type === 'tag' && operation.revision < cell.state.versions.revision;
    cell.controls.operate(operation, release, recorded.timeMs, isPastTag ? 0 : recorded.timeMs);
  }
  end(cell, release, ending);
  if (operation?.type !== 'rollback') return;
  cell.controls.rollbacks.set(id, { rollback: operation, sequence: recorded.position[0] });
  cell.touchAll();
}

function changesOf(cell: Cell, release: Release, { changes_root }: Permitted): readonly Change[] {
  const { operation, changes } = release.request;
  if (changes || operation?.type !== 'rollback' || !cell.index) return changes ?? [];
  const plan = currentPlan(cell, release, operation);
  if (plan.root === changes_root) return plan.changes;
  throw new LedgerDamage(
    `this index does not give the changes that both keys signed for rollback ${release.id}; delete the index to rebuild it`,
  );
}

function endingOf(
  cell: Cell,
  outcome: Ending['outcome'],
  reasons: string[],
  { position, timeMs }: Recorded,
): Ending {
  const { policy, revision: after } = cell.state.versions;
  return {
    outcome,
    reasons,
    position,
    timeMs,
    policy,
    after,
    expiresMs: undefined,
    revision: undefined,
  };
}

function end(cell: Cell, release: Release, ending: Ending): void {
  cell.open.delete(release.id);
  cell.index?.releases.add(release, ending);
  for (const observer of cell.observers) observer.ended?.(release, ending);
}
