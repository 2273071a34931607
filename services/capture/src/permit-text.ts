import { proveEvent, type Block, type EventProof } from '@aegis/evidence';
import { envelopeReply } from '@aegis/ledger';
import { BOUNDS, type Answers, type Refused, type RequestKind } from '@aegis/protocol';

// One event speaks for several releases, and its proof is most of the answer to each.
const proofs = new WeakMap<Block, EventProof[]>();
const texts = new WeakMap<EventProof, string>();

export function sharedProof(block: Block, index: number): EventProof {
  let known = proofs.get(block);
  if (!known) proofs.set(block, (known = []));
  return (known[index] ??= proveEvent(block, index));
}

type Answer = Answers[RequestKind] | Refused;

/**
 * The JSON of a reply. Requests of one envelope mostly share their proofs, so a permit gives the index
 * of the earlier answer that has the same one in its place.
 */
export function replyText(answers: readonly Answer[]): string {
  const firstUses = new Map<EventProof, number>();
  const shared = answers.map((answer, index) =>
    answerText(answer, (proof) => {
      const first = firstUses.get(proof);
      if (first !== undefined) return String(first);
      firstUses.set(proof, index);
      return proofText(proof);
    }),
  );
  // Where answers may have to be left out, none may depend on another. A character is at most three bytes.
  const surelyFits =
    shared.reduce((total, text) => total + text.length, 0) < BOUNDS.messageBytes / 4;
  return surelyFits
    ? `{"answers":[${shared.join(',')}]}`
    : envelopeReply(answers.map((answer) => answerText(answer, proofText)));
}

function answerText(answer: Answer, textOf: (proof: EventProof) => string): string {
  if (!('permit' in answer) || !answer.permit) return JSON.stringify(answer);
  const { format, agent, request, cortex, aegis, lineage } = answer.permit;
  const permit = `${unclosed({ format, agent, request, lineage })},"cortex":${textOf(cortex)},"aegis":${textOf(aegis)}}`;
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
