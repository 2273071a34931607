import { releaseId, sha256 } from '@aegis/evidence';
import type { Cell } from './cell.ts';
import type { EventHandlers } from './events.ts';
import { openRelease, verdictOf, type Received } from './release.ts';
import type { ReleaseRequest, RequestOf } from './requests.ts';
import { authenticSigner, cancellerOf } from './tally.ts';
import { isoTime } from './time.ts';
import { unpackRequests } from './unpack.ts';

/** What agents and operators have asked. Nothing here is believed until a signer checks its signature. */
export function foldRequests(cell: Cell): EventHandlers {
  return {
    'requests.received': (payload, recorded) => {
      for (const received of unpackRequests(cell.id, payload, recorded)) {
        receive(cell, received);
        for (const observer of cell.observers) observer.received?.(received);
      }
    },
  };
}

/** From the envelope's signature, so that no agent can open a severed tether again. */
export function tetherId(signature: string, item: number): string {
  return sha256(`${signature} ${item}`).slice(0, 32);
}

function receive(cell: Cell, received: Received): void {
  const { request, origin, item } = received;
  const { agent, key, recordedMs } = origin;
  if (request.kind === 'release') open(cell, received as Received<ReleaseRequest>);
  else if (request.kind === 'vote') {
    const release = cell.subjectOfVote(request);
    release?.votes.push({ vote: request.vote, reason: request.reason, origin });
    if (release) cell.touch(release);
  } else if (request.kind === 'verdict') judge(cell, request, received);
  else if (request.kind === 'cancel' || request.kind === 'modify') {
    const release = cell.open.get(
      (request.kind === 'cancel' ? request.release : request.replaces) ?? '',
    );
    // A valid cancellation is not replaced by a later one, which may be worthless.
    if (release && !cancellerOf(cell, release))
      cell.touch(Object.assign(release, { cancelledBy: origin }));
  } else if (request.kind === 'report') {
    const { release, status, detail } = request;
    cell.index?.releases.report(release, agent, { status, detail, at: isoTime(recordedMs) });
  } else if (
    request.kind === 'invite' ||
    request.kind === 'sign_in' ||
    request.kind === 'sign_out'
  ) {
    if (authenticSigner(cell, origin, request.kind)) cell.lentKeys.apply(request, origin);
  } else if (request.kind === 'tether') {
    const id = tetherId(origin.signature, item);
    if (cell.controls.tethers.has(id) || cell.controls.revoked({ type: 'tether', id })) return;
    cell.controls.tethers.set(id, {
      agent,
      key,
      ttlMs: request.ttl_ms,
      instance: request.instance,
      openedMs: recordedMs,
    });
    for (const observer of cell.observers) observer.tethered?.(id);
  }
}

/** Checked at once, or a forgery would take the place of the lens's one verdict. */
function judge(cell: Cell, request: RequestOf<'verdict'>, { origin, position }: Received): void {
  const { agent, key } = origin;
  const release = cell.subjectOfVote(request);
  if (!release || verdictOf(release, agent) || !authenticSigner(cell, origin, 'verdict')) return;
  const { vote, reasons, raise } = request;
  release.verdicts.push({ lens: agent, vote, reasons, raise, position, signer: { agent, key } });
  cell.touch(release);
}

function open(cell: Cell, received: Received<ReleaseRequest>): void {
  const id = releaseId(cell.id, received.origin.agent, received.request.idempotency_key);
  if (cell.open.has(id)) return;
  if (cell.index?.releases.has(id)) {
    for (const observer of cell.observers) observer.repeated?.(id, received.position[0]);
    return;
  }
  const release = openRelease(id, received);
  cell.open.set(id, release);
  for (const observer of cell.observers) observer.opened?.(release);
}
