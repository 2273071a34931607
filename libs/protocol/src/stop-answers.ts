import type { StopAnswer } from './control-answers.ts';

/**
 * One answer from those of the AEGIS-key signer and custody, to which the same stop was sent. Either is
 * enough, since one stops permits and the other credentials, and each passes it on through the ledger.
 * @param isFinal Whether an error is a refusal, rather than a failure to answer.
 */
export async function mergeStopAnswers(
  fromSigner: Promise<StopAnswer>,
  fromCustody: Promise<StopAnswer>,
  isFinal: (error: unknown) => boolean,
): Promise<StopAnswer> {
  const [signer, custody] = await Promise.allSettled([fromSigner, fromCustody]);
  const leases = custody.status === 'fulfilled' ? custody.value.leases : undefined;
  if (signer.status === 'fulfilled') return { ...signer.value, leases };
  if (custody.status === 'fulfilled') return custody.value;
  throw isFinal(signer.reason) || !isFinal(custody.reason) ? signer.reason : custody.reason;
}
