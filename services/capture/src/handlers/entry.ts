import { refuseSecrets } from '@aegis/protocol';
import type { Call, Entry, Parts } from '../call.ts';

/** An entry that is recorded once however often its envelope is sent, and only while `matters` holds. */
export function onceEntry(
  { visit, item, request }: Call,
  { capture }: Parts,
  matters?: () => boolean,
): Entry {
  refuseSecrets(request);
  const { signature } = visit.envelope;
  return {
    claim: `${signature} ${item}`,
    isNeeded: () => !capture.recent.has(signature, item) && (matters?.() ?? true),
  };
}
