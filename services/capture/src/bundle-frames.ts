import { encodeUtf8, type BundleHead, type Trust } from '@aegis/evidence';
import type { Bus, LedgerScanner } from '@aegis/ledger';
import { AgentChain, coverageSchema, type BundleProgress, type Frame } from '@aegis/protocol';
import { signedRequestOf, type Call } from './call.ts';

/** The signer answers within a second, unless the gate keeps it busy. */
const POLL_TIMEOUT_MS = 4000;

/** The lines of an agent's bundle: the head, as the AEGIS-key signer derives it, then the same events derived here. */
export async function* bundleFrames(
  call: Call<'agent_bundle'>,
  { bus, scanner, trust }: { bus: Bus; scanner: LedgerScanner; trust: Trust },
): AsyncGenerator<Frame[]> {
  let count = 0;
  const frameOf = (line: string): Frame => ({
    sequence: ++count,
    writer: '',
    bytes: encodeUtf8(line),
  });

  let head: BundleHead | undefined;
  while (!head) {
    const signed = signedRequestOf(call);
    ({ head } = await bus.call<BundleProgress>(
      'signer-aegis',
      'agent_bundle',
      signed,
      POLL_TIMEOUT_MS,
    ));
    yield head ? [frameOf(JSON.stringify(head))] : [];
  }

  const { range } = coverageSchema.parse(head.certificate);
  const chain = new AgentChain(trust, call.request.agent, range, call.request.withhold);
  for await (const batch of scanner.scan(0)) {
    for (const message of batch) {
      yield (await scanner.inTurn(() => chain.read(message))).lines.map(frameOf);
      if (message.sequence >= range.to || chain.builder.count >= head.certificate.event_count)
        return;
    }
  }
}
