import type { Trust } from '@aegis/evidence';
import { attachmentsIn, LedgerVerifier, Story } from '@aegis/verifier/export';
import { verified, type ReadLedger } from './verified.ts';

/**
 * By release, the hashes of what its requester attached to it and to the records made under it.
 * What others attached to their statements is theirs.
 * @throws EvidenceError
 */
export async function findAttachments(
  trust: Trust,
  read: ReadLedger,
  releases: readonly string[],
  onProgress?: (sequence: number) => void,
): Promise<Map<string, string[]>> {
  const found = new Map(releases.map((id): [string, string[]] => [id, []]));
  const stories = [...found].map(([id, hashes]) => ({ story: new Story(trust.cell, id), hashes }));
  for await (const { message, reading } of verified(read, new LedgerVerifier(trust), onProgress)) {
    for (const { type, payload } of reading.block?.events ?? []) {
      for (const { story, hashes } of stories) {
        if (!story.mayConcern(message.writer, type, payload)) continue;
        for (const step of story.takeEvent(message.writer, type, payload)) {
          if (!step.erasure && (step.type === 'release' || step.type === 'record'))
            hashes.push(...attachmentsIn(step.detail));
        }
      }
    }
  }
  return found;
}
