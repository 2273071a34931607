import { proveEvent, type Block, type EventProof } from '@aegis/evidence';
import type { Answers, Refused, RequestKind } from '@aegis/protocol';

// One event speaks for several releases, and its proof is most of the answer to each.
const proofs = new WeakMap<Block, EventProof[]>();
const texts = new WeakMap<EventProof, string>();

export function sharedProof(block: Block, index: number): EventProof {
  let known = proofs.get(block);
  if (!known) proofs.set(block, (known = []));
  return (known[index] ??= proveEvent(block, index));
}

/** As JSON.stringify, but each proof is written out only once. */
export function answerText(answer: Answers[RequestKind] | Refused): string {
  if (!('permit' in answer) || !answer.permit) return JSON.stringify(answer);
  const { format, agent, request, cortex, aegis, lineage } = answer.permit;
  const permit = `${unclosed({ format, agent, request, lineage })},"cortex":${proofText(cortex)},"aegis":${proofText(aegis)}}`;
  return `${unclosed({ ...answer, permit: undefined })},"permit":${permit}}`;
}

function unclosed(fields: object): string {
  return JSON.stringify(fields).slice(0, -1);
}

function proofText(proof: EventProof): string {
  let text = texts.get(proof);
  if (text === undefined) texts.set(proof, (text = JSON.stringify(proof)));
  return text;
}
