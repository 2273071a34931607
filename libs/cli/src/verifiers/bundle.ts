import { extraFields, type CheckedBundle } from '@aegis/evidence';
import { verifyBundle, verifyDfahBundle, type Source } from '@aegis/verifier';
import { CliError } from '../errors.ts';
import { jsonLines, type Fact } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';
import { refuseCheckpointDemands, type Demands, type Verified } from './verifier.ts';

/** The build puts it beside every chunk. */
const WORKER_FILE = new URL('./verify-worker.js', import.meta.url);

const SUMMARIES: Record<CheckedBundle['kind'], string> = {
  log: 'a bundle signed by the given key',
  agent: "an agent's bundle signed by the cell's AEGIS key",
  writer: "the chain of one of a cell's services, not an agent's bundle or the ledger",
};
const COMPLETENESS: Record<CheckedBundle['kind'], string> = {
  log: 'Whether events were left out, or altered, before the bundle was signed.',
  agent:
    "Whether these are all of the agent's events in the ledger: aegis audit compares them with an export.",
  writer:
    "Whether the writer's chain goes on after this block, and what the cell's other writers recorded.",
};

export async function verifyBundleFile(source: Source, demands: Demands): Promise<Verified> {
  refuseCheckpointDemands(demands, 'a bundle');
  const bundle = await verifyBundle(source, demands.anchor, WORKER_FILE);
  const { kind, signer, firstTime, lastTime } = bundle;
  const verified = describeChain(bundle, signer.publicKey, SUMMARIES[kind], COMPLETENESS[kind]);
  const retired = 'The key has since been retired. Nothing here shows that it signed before then.';
  return {
    ...verified,
    fields: {
      kind,
      ...verified.fields,
      first_time: firstTime,
      last_time: lastTime,
      retired: signer.retired,
    },
    facts: [...verified.facts, ['first event', firstTime], ['last event', lastTime]],
    remarks: [...verified.remarks, ...(signer.retired ? ['', retired] : [])],
    notChecked: [...verified.notChecked, ...(signer.retired ? [retired] : [])],
  };
}

export async function verifyDfahFile(source: Source, demands: Demands): Promise<Verified> {
  refuseCheckpointDemands(demands, 'a DFAH-Bench bundle');
  if (!('publicKey' in demands.anchor)) {
    throw new CliError('usage', 'a DFAH-Bench bundle is not signed by a cell', {
      hint: "Use --public-key with its signer's key, obtained apart from the bundle.",
    });
  }
  const { publicKey } = demands.anchor;
  const summary = 'a DFAH-Bench bundle signed by the given key';
  return describeChain(
    await verifyDfahBundle(source, publicKey),
    publicKey,
    summary,
    COMPLETENESS.log,
  );
}

function describeChain(
  { chain, certificate, events, withheld }: Awaited<ReturnType<typeof verifyDfahBundle>>,
  publicKey: string,
  summary: string,
  completeness: string,
): Verified {
  const extra = Object.entries(extraFields(certificate));
  const disclosed = events - withheld;
  const unseen = `${countOf(withheld, 'payload')} withheld: only the hash of each is covered, not what it says.`;
  return {
    events,
    fields: { payloads: disclosed, withheld, ...chain, public_key: publicKey, certificate },
    summary,
    facts: [
      ['signed for', chain.agent_id],
      ['chain', chain.chain_id],
      ['payloads', `${disclosed} checked, ${withheld} withheld`],
      ['head', certificate.head_hash as string],
      ['key', publicKey],
      // Under one label, so that a field's name cannot pass for a finding of ours.
      ['also signed', ...extra.flatMap(([name, value]) => jsonLines({ [name]: value }))] as Fact,
    ],
    remarks:
      disclosed === 0
        ? [
            '',
            'No payload was checked: this shows the order, types and times of the events, and no more.',
          ]
        : [],
    checked: [
      `The origin, order, links, times and hashes of ${countOf(events, 'event')}.`,
      ...(disclosed > 0 ? [`${countOf(disclosed, 'payload')}, each against its hash.`] : []),
      "The certificate, against the chain's identity, origin, length and ending.",
      `The certificate's signature, under the key ${publicKey}.`,
    ],
    notChecked: [
      ...(withheld > 0 ? [unseen] : []),
      completeness,
      'Whether what the events say is true, or their times right.',
      ...(extra.length > 0
        ? ["What the certificate's other fields claim, beyond that they are signed."]
        : []),
      'Whether the same key has signed a longer or a different chain.',
    ],
  };
}
