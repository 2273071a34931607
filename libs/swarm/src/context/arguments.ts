import * as z from 'zod';
import { parseStrictJson, type Json, type JsonObject } from '@aegis/evidence';
import type { CaseState, Selection } from '@aegis/protocol/deliberation';

const SUBJECT_FACTS = ['latitude', 'longitude', 'time', 'agent', 'action', 'resource'];

/**
 * The model's arguments, and the subject's own facts for any that the tool takes and it left out.
 * `agent` is never the model's choice: a requester reads its case, and its words can steer the model.
 */
export function callArguments(
  { subject, tools }: CaseState,
  call: Selection['calls'][number],
): JsonObject {
  const chosen = parseStrictJson(call.arguments);
  if (!z.looseObject({}).safeParse(chosen).success) {
    throw new TypeError('the arguments are not a JSON object');
  }
  const input = tools.find(({ name }) => name === call.tool)?.input ?? '';
  const facts = Object.entries<Json | undefined>(subject).flatMap(([name, value]) => {
    const isWanted = SUBJECT_FACTS.includes(name) && input.includes(`"${name}":{`);
    return isWanted && value !== undefined ? [[name, value] as const] : [];
  });
  const { agent, ...rest } = chosen as JsonObject;
  return { ...Object.fromEntries(facts), ...rest };
}
