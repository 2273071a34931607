import { actOf, HTTP_PATHS, Refusal, requireSender, type RequestKind } from '@aegis/protocol';
import { signedRequestOf, type Handler } from '../call.ts';
import { assess, cases, dismiss, modify, showCase } from './cases.ts';
import { changes } from './changes.ts';
import { CONSOLE_HANDLERS } from './console.ts';
import { attachments, statement, statements } from './evidence.ts';
import { cancel, report, vote } from './follow-ups.ts';
import { HISTORY_HANDLERS } from './history.ts';
import { renewOrGiveBack, tether, untether } from './holding.ts';
import { docket, verdict } from './lenses.ts';
import { controls, diff, leases, log, nextKey, plan, tethers } from './operating.ts';
import { pending, show, state } from './queries.ts';
import { record } from './record.ts';
import { redeem } from './redeem.ts';
import { release } from './release.ts';

function sentTo(path: string): () => never {
  return () => {
    throw new Refusal('malformed', `a request of this kind goes over HTTP to ${path}`);
  };
}

type Handlers = { [Kind in RequestKind]: Handler<Kind> };

/** Each refuses a sender whose role may not send its kind. */
function guarded(handlers: Handlers): Handlers {
  const entries = Object.entries(handlers) as [RequestKind, Handler<RequestKind>][];
  return Object.fromEntries(
    entries.map(([kind, handle]): [RequestKind, Handler<RequestKind>] => [
      kind,
      (call, parts) => {
        requireSender(call.visit.identity, actOf(call.request));
        return handle(call, parts);
      },
    ]),
  ) as unknown as Handlers;
}

export const HANDLERS = guarded({
  release,
  record,
  vote,
  cancel,
  report,
  redeem,
  show,
  pending,
  state,
  connect: ({ request, visit }, { passes }) => ({
    answer: () => passes.issue(visit.identity.name, request.nats_user),
  }),
  stage_secret: (call, { custody }) => ({
    answer: () => custody.call('stage', signedRequestOf(call)),
  }),
  changes,
  controls,
  tether,
  untether,
  renew: renewOrGiveBack,
  give_back: renewOrGiveBack,
  leases,
  tethers,
  plan,
  diff,
  log,
  ...CONSOLE_HANDLERS,
  ...HISTORY_HANDLERS,
  docket,
  verdict,
  assess,
  case: showCase,
  cases,
  modify,
  dismiss,
  next_key: nextKey,
  attachments,
  statement,
  statements,
  ledger: sentTo(HTTP_PATHS.ledger),
  agent_bundle: sentTo(HTTP_PATHS.agentBundle),
  upload: sentTo(HTTP_PATHS.attachments),
  download: sentTo(HTTP_PATHS.attachments),
  freeze: sentTo(HTTP_PATHS.stop),
  revoke: sentTo(HTTP_PATHS.stop),
  heartbeat: sentTo(HTTP_PATHS.heartbeat),
});
