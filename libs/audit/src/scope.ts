import { describeExport, type CheckedExport, type Coverage } from '@aegis/verifier/export';

const RECOMPUTED = [
  "Agents' and voters' signatures, and that each key was registered to its sender.",
  "Every verdict of the policy lens, tally, attestation, permit, denial and redemption, at its maker's signed read position.",
  "Each of the swarm's cases from its recorded stages: their order, its conclusion, and the vote or plan that followed.",
  'Every lease and renewal against its permit, and that custody ended the leases that stops, severs and rollbacks had doomed.',
  "Every freeze, revocation, sever and recovery, and each rollback's changes from the state's history.",
];
const NEVER_CHECKED = [
  'Whether the verdicts of lenses other than the policy lens were right. They count as cast.',
  "Whether a model or a tool really said what the swarm's stages record.",
  'Whether an action was taken without asking the gate, or a credential really stopped working.',
  'The contents of attachments, and whether what agents recorded is true.',
  "Whether the services' clocks were right, or a silent holder was really silent.",
];
const START = {
  first_block: undefined,
  earlier_audit: 'That the starting state is the one that the earlier audit reached.',
  exporter:
    "The range's starting state, which nobody signed and which rests on the exporter's word. Every result depends on it. Only the signers' keys and the tree of earlier messages are proven. Compare it with the audit of the range before.",
};

/** What an audit that reached the export's end did and did not establish, a sentence each. */
export function scopeOf(
  checked: CheckedExport,
  { start_rests_on, withheld }: Coverage,
  notRecomputed: number,
): { checked: string[]; not_checked: string[] } {
  const evidence = describeExport(checked);
  const start = START[start_rests_on];
  const isWord = start_rests_on === 'exporter';
  return {
    checked: [
      ...evidence.checked,
      ...(start && !isWord ? [start] : []),
      ...(withheld ? [] : RECOMPUTED),
    ],
    not_checked: [
      ...(withheld
        ? ['Any decision: the payloads are withheld, so none could be recomputed.']
        : []),
      ...(notRecomputed > 0 && !withheld ? ['What is listed as not recomputed.'] : []),
      ...(start && isWord ? [start] : []),
      ...evidence.notChecked,
      ...NEVER_CHECKED,
    ],
  };
}
