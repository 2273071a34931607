import { countOf } from '@aegis/display';
import { EvidenceError, type CheckedBundle, type EvidenceCheck } from '@aegis/evidence';
import type { ReactNode } from 'react';
import { Badge } from '../parts/badge.tsx';
import { Panel } from '../parts/layout.tsx';
import { Text } from '../parts/text.tsx';

export type Finding = CheckedBundle | EvidenceError;

const CHECKS: [check: EvidenceCheck, meaning: string][] = [
  ['structure', 'Strict JSON, with no unknown field'],
  ['chain', 'Each event hashes to its place'],
  ['certificate', 'It fits the origin, length and end'],
  ['signature', 'The key that you gave signed it'],
];

export function Verdict({
  finding,
  children,
}: {
  finding: Finding | undefined;
  children: ReactNode;
}): ReactNode {
  return (
    <Panel title="Checks" aside={children}>
      <div role="status">{finding && <Summary finding={finding} />}</div>
      <ul className="checks">
        {CHECKS.map(([check, meaning], index) => (
          <li key={check}>
            <span>
              <b>{check}</b>
              <div className="muted">{meaning}</div>
            </span>
            <Badge of={standing(index, finding)} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Summary({ finding }: { finding: Finding }): ReactNode {
  if (finding instanceof EvidenceError) {
    const { check, seqNumber, message } = finding;
    return (
      <p className="notice bad">
        <b>
          Invalid: the {check} check fails{seqNumber !== undefined && ` at event ${seqNumber}`}.
        </b>{' '}
        <span className="sentence">
          <Text of={message} />
        </span>
      </p>
    );
  }
  const { events, withheld, chain, signer } = finding;
  return (
    <p className="notice good">
      <b>Valid:</b> {countOf(events, 'event')} of <Text of={chain.agent_id} />
      {withheld > 0 && `, ${withheld} with the payload withheld`}.
      {signer.retired && ' Its key has since been replaced.'}
    </p>
  );
}

function standing(index: number, finding: Finding | undefined): string {
  if (!finding) return 'not run';
  if (!(finding instanceof EvidenceError)) return 'passed';
  const failed = CHECKS.findIndex(([check]) => check === finding.check);
  if (index >= failed) return index === failed ? 'failed' : 'not run';
  return finding.seqNumber === undefined ? 'passed' : 'passed so far';
}
