import type { Answers } from '@aegis/protocol';
import type { Handler } from '../call.ts';
import { onceEntry } from './entry.ts';

const answer = (): Answers['record'] => ({ recorded: true });

export const record: Handler<'record'> = (call, parts) => {
  const plan = { entry: onceEntry(call, parts), answer };
  const { attachments } = call.request;
  return attachments
    ? parts.attachments.requireAll(call.visit.identity, attachments).then(() => plan)
    : plan;
};
