import type { EventText } from '@aegis/evidence';
import { decodePayload } from './events.ts';

/**
 * The checkpoint among the events of the AEGIS-key signer's message at `sequence`, if it seals the
 * ledger through message `last`. A message of nothing but a checkpoint of all before it is itself
 * sealed, since an idle cell writes no other. The note's signature is not checked here.
 */
export function checkpointSealing(
  last: number,
  sequence: number,
  events: readonly EventText[],
): { note: string; size: number } | undefined {
  const type = 'checkpoint.sealed';
  const event = events.findLast((each) => each.type === type);
  const note = event && decodePayload('signer-aegis', { ...event, type })?.note;
  if (note === undefined) return undefined;
  const size = Number(note.split('\n')[1]);
  const sealsItself = events.length === 1 && size === sequence - 1;
  return (sealsItself ? sequence : size) >= last ? { note, size } : undefined;
}
