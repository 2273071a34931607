import { SWARM } from '@aegis/policy';
import type { Cell } from './cell.ts';
import type { Release } from './release.ts';
import { mayVote, type Tally } from './tally.ts';

const NAMES_SHOWN = 8;

/** What an open release still lacks, and who can supply it. */
export function explainMissing(cell: Cell, release: Release, count: Tally): string[] {
  if (count.result !== 'waiting') return [`waiting for ${nextService(cell, release, count)}`];
  const lenses = count.silent.map((lens) => `waiting for the ${lens} lens to vote`);
  const people = count.unapproved.map(({ tier, approvers, needed: all }) => {
    const eligible = [...cell.state.configuration.operators.values()]
      .filter(
        (operator) =>
          !approvers.has(operator.name) &&
          !cell.controls.revocationOf({ agent: operator.name, key: '' }) &&
          mayVote(release, tier, operator),
      )
      .map(({ name }) => name);
    const needed = all - approvers.size;
    const who =
      eligible.length < needed
        ? 'too few operators may give it, so add one with `aegis operator add`'
        : `it can come from ${eligible.slice(0, NAMES_SHOWN).join(', ')}${eligible.length > NAMES_SHOWN ? ' and others' : ''}`;
    return `tier ${tier.name} needs the approval of ${needed} ${approvers.size > 0 ? 'more ' : ''}operator${needed > 1 ? 's' : ''} other than ${release.origin.agent}${all > tier.people ? `, ${needed > 1 ? 'one of them ' : ''}in the swarm's place` : ''}; ${who}`;
  });
  const raised = release.verdicts
    .filter(({ lens, vote, raise }) => raise === true || (lens === SWARM && vote !== 'approve'))
    .flatMap(({ lens, reasons }) => reasons.map((reason) => `${lens}: ${reason}`));
  return [...lenses, ...people, ...raised];
}

function nextService(cell: Cell, release: Release, { result }: Tally): string {
  if (result === 'denied') return 'the quorum and the AEGIS-key signer';
  return release.attestation?.config === cell.state.versions.config
    ? 'the AEGIS-key signer'
    : 'the quorum and the Cortex-key signer';
}
