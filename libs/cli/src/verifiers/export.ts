import {
  EvidenceError,
  parseCosignerKey,
  peekCheckpoint,
  trustFingerprint,
  type Cosignature,
} from '@aegis/evidence';
import {
  describeCosignature,
  describeExport,
  readValues,
  RETIRED_KEYS,
  verifyDossier,
  verifyExport,
  type Held,
} from '@aegis/verifier/export';
import { CliError } from '../errors.ts';
import { indent, type Line } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';
import { dossierTimeline } from '../views/dossier.ts';
import { requireTrust, type Demands, type Verifier } from './verifier.ts';

const UNSIGNED_START =
  "The range's starting state is signed by nobody. Only the signers' keys and the tree of earlier messages are proven; the other keys and the rest are the exporter's word, until aegis audit --previous compares them with the range before.";
const MAY_OMIT =
  'Whoever made the dossier chose its events, and nothing in it shows that none was left out. Only the whole ledger does.';

export const verifyExportFile: Verifier = async (source, demands) => {
  const trust = requireTrust(demands, 'an export');
  const result = await verifyExport(readValues(source), trust, heldOf(demands));
  const {
    from,
    checkpoint,
    events,
    withheld,
    withheldPayloads,
    invalidMessages,
    startDigest,
    retired,
    cosignatures,
  } = result;
  const { checked, notChecked } = describeExport(result);
  const warnings = [
    ...(from > 1 ? [UNSIGNED_START] : []),
    ...(withheld
      ? [
          `${countOf(withheldPayloads, 'payload')} withheld: only the hash of each is covered, so no decision can be audited.`,
        ]
      : []),
  ];
  return {
    events,
    fields: {
      cell: trust.cell,
      trust_fingerprint: trustFingerprint(trust),
      from,
      to: checkpoint.size,
      checkpoint: checkpoint.note,
      checkpoints: result.checkpoints,
      handovers: result.handovers,
      invalid_messages: invalidMessages,
      withheld: withheldPayloads,
      start_digest: startDigest,
      retired,
      cosigned_by: namesOf(cosignatures),
    },
    summary: from > 1 ? "a range of a cell's ledger" : "a cell's ledger from its first block",
    facts: [
      ['cell', trust.cell],
      ['fingerprint', trustFingerprint(trust)],
      [
        'messages',
        `${from} to ${checkpoint.size}${invalidMessages > 0 ? `, of which ${invalidMessages} count for nothing` : ''}`,
      ],
      ['root', checkpoint.root],
      ['starting state', startDigest],
      [
        'held checkpoint',
        result.heldSize === undefined ? undefined : `agrees, at message ${result.heldSize}`,
      ],
      ['witnesses', ...cosignatures.map(describeCosignature)],
    ],
    remarks: paragraphs([...warnings, ...(retired ? [RETIRED_KEYS] : [])]),
    checked,
    notChecked: [
      ...warnings,
      ...notChecked,
      'Whether the decisions followed the rules, and agents really signed: aegis audit recomputes that.',
    ],
  };
};

export const verifyDossierFile: Verifier = async (source, demands) => {
  const trust = requireTrust(demands, 'a dossier');
  const dossier = await verifyDossier(readValues(source), trust, heldOf(demands));
  const { release, agent, outcome, checkpoint, events, steps, leftOut, retired, cosignatures } =
    dossier;
  const warnings = [
    MAY_OMIT,
    ...(leftOut > 0 ? [`Its maker says that it leaves out ${countOf(leftOut, 'step')}.`] : []),
    ...(retired ? [RETIRED_KEYS] : []),
  ];
  return {
    events,
    fields: {
      cell: trust.cell,
      release,
      agent,
      outcome,
      checkpoint,
      steps,
      left_out: leftOut,
      retired,
      cosigned_by: namesOf(cosignatures),
    },
    summary: 'the dossier of one release',
    facts: [
      ['release', release],
      ['agent', agent],
      ['outcome', outcome === 'none' ? 'none is shown' : outcome],
      ['fingerprint', trustFingerprint(trust)],
      ['checkpoint', `${checkpoint.size} messages, root ${checkpoint.root}`],
      ['witnesses', ...cosignatures.map(describeCosignature)],
    ],
    remarks: ['', ...indent(dossierTimeline(steps)), ...paragraphs(warnings)],
    checked: [
      `That each of ${countOf(events, 'event')} is about this release, and is in the tree that the AEGIS key signed.`,
      "The two signers' blocks, under their own keys.",
      'The signature on each envelope shown, under the key that capture recorded with it.',
      ...cosignatures.map((one) => `That ${describeCosignature(one)}.`),
    ],
    notChecked: [
      ...warnings,
      "The signatures of the other services, and whose key each envelope's is. Those rest on the checkpoint and on capture.",
      'Whether the decisions followed the rules: aegis audit recomputes that.',
    ],
  };
};

/** A fault in what the caller holds is not one in the evidence. */
export function heldOf({ checkpoint, witnessKeys, witnessesRequired }: Demands): Held {
  const read = <T>(flag: string, parse: () => T): T => {
    try {
      return parse();
    } catch (error) {
      throw error instanceof EvidenceError
        ? new CliError('bad_file', `${flag}: ${error.message}`)
        : error;
    }
  };
  if (checkpoint !== undefined) read('--checkpoint', () => peekCheckpoint(checkpoint));
  const witnesses = witnessKeys.map((key) => read('--witness', () => parseCosignerKey(key)));
  return { checkpoint, witnesses, quorum: witnessesRequired };
}

function namesOf(cosignatures: Cosignature[]): string[] {
  return cosignatures.map(({ witness }) => witness.name);
}

function paragraphs(texts: string[]): Line[] {
  return texts.flatMap((text) => ['', text]);
}
