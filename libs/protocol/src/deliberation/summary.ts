import { nextStep, type Conclusion } from './next.ts';
import type { Assessment, Critique, Level } from './replies.ts';
import type { Missing } from './stage.ts';
import { evidenceOf, type CaseState, type Evidence } from './state.ts';

export interface Position {
  role: 'risk' | 'critic';
  stance: 'assessment' | 'own_view' | 'revision' | Critique['stance'];
  level: Level;
  says: string;
  cites: string[];
  confidence_percent?: number;
}

export interface CaseSummary {
  /** Absent while stages remain. */
  conclusion?: Conclusion;
  consensus: boolean;
  /** Who said what, in order. */
  positions: Position[];
  /** Where the two stood at the end, if the case was referred for want of consensus. */
  disagreement?: { risk: Level; critic: Level; critic_own_view: Level };
  evidence: Evidence[];
  unknowns: string[];
  missing: Missing[];
  failure?: CaseState['failure'];
}

/** What a person needs in order to take a case over. Its text is untrusted. */
export function summarize(state: CaseState): CaseSummary {
  const step = nextStep(state);
  const conclusion = 'outcome' in step ? step : undefined;
  const [risk, critic, own] = [state.assessments.at(-1), state.critiques.at(-1), state.view];
  const isSplit = conclusion?.outcome === 'referred' && conclusion.reason === 'no_consensus';
  return {
    conclusion,
    consensus: conclusion?.outcome === 'planned' || conclusion?.outcome === 'judged',
    positions: positionsOf(state),
    disagreement:
      isSplit && risk && critic && own
        ? { risk: risk.level, critic: critic.level, critic_own_view: own.level }
        : undefined,
    evidence: evidenceOf(state),
    unknowns: state.scene?.unknowns ?? [],
    missing: state.missing,
    failure: state.failure,
  };
}

function positionsOf({ stages, assessments, view, critiques }: CaseState): Position[] {
  const [risk, critic] = [[...assessments], [...critiques]];
  return stages.flatMap((stage): Position[] => {
    if (stage === 'view') return held('critic', 'own_view', view);
    if (stage === 'revise') return held('risk', 'revision', risk.shift());
    if (stage === 'assess' || stage === 'reassess') return held('risk', 'assessment', risk.shift());
    const critique = stage === 'critique' ? critic.shift() : undefined;
    if (!critique) return [];
    const { reason, ...rest } = critique;
    return [{ role: 'critic', says: reason, ...rest }];
  });
}

function held(role: Position['role'], stance: Position['stance'], by?: Assessment): Position[] {
  if (!by) return [];
  const { level, concern, factors, confidence_percent } = by;
  const cites = [...new Set(factors.flatMap((factor) => factor.cites))];
  return [{ role, stance, level, says: concern, cites, confidence_percent }];
}
