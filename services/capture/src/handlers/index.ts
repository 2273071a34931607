import { HTTP_PATHS, Refusal, type RequestKind } from '@aegis/protocol';
import { signedRequestOf, type Handler } from '../call.ts';
import { cancel, report, vote } from './follow-ups.ts';
import { pending, show, state } from './queries.ts';
import { record } from './record.ts';
import { redeem } from './redeem.ts';
import { release } from './release.ts';

function overHttpOnly(): never {
  throw new Refusal('malformed', `attachments travel over HTTP, at ${HTTP_PATHS.attachments}`);
}

export const HANDLERS: { [Kind in RequestKind]: Handler<Kind> } = {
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
  stage_secret: (call, { custody }) => ({ answer: () => custody.stage(signedRequestOf(call)) }),
  upload: overHttpOnly,
  download: overHttpOnly,
};
