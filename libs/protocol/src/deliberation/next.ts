import { rank, type Assessment, type Level, type Plan } from './replies.ts';
import type { Failure, Stage } from './stage.ts';
import type { CaseState } from './state.ts';

declare const validated: unique symbol;

/** A state in which Risk and the Critic agree. Only `nextStep` makes one. */
export type ValidatedState = CaseState & { readonly [validated]: true };

export type Step =
  { stage: Exclude<Stage, 'plan'>; state: CaseState } | { stage: 'plan'; state: ValidatedState };

export type ReferralReason = 'no_consensus' | 'token_limit' | Failure['code'];

export type Conclusion =
  | { outcome: 'calm'; level: 'low' }
  | { outcome: 'planned'; level: Level; plan: Plan }
  | { outcome: 'judged'; level: Level; approve: boolean }
  | { outcome: 'referred'; reason: ReferralReason };

/** The stage to run next, or how the case ends. Reads levels, stances and counts, never prose. */
export function nextStep(state: CaseState): Step | Conclusion {
  const { rules, failure } = state;
  if (failure) return refer(failure.code);
  if (state.tokens > rules.case_tokens) return refer('token_limit');
  if (state.durationMs >= rules.case_seconds * 1000) return refer('timeout');

  const risk = state.assessments.at(-1);
  if (!risk) return { stage: state.scene ? 'assess' : 'observe', state };
  if (isCalm(state, risk)) return { outcome: 'calm', level: 'low' };
  const stage = contextStage(state) ?? debateStage(state);
  if (stage) return { stage, state };
  if (hasConsensus(state, risk)) return afterConsensus(state as ValidatedState, risk.level);
  return state.critiques.length < rules.rounds ? { stage: 'revise', state } : refer('no_consensus');
}

function refer(reason: ReferralReason): Conclusion {
  return { outcome: 'referred', reason };
}

/** Never for a release: policy has already screened it, and found it risky. */
function isCalm({ subject, rules, stages }: CaseState, risk: Assessment): boolean {
  if (subject.kind !== 'incident' || rules.calm_percent === 'off') return false;
  const isFirstPass = stages.at(-1) === 'assess';
  return isFirstPass && risk.level === 'low' && risk.confidence_percent >= rules.calm_percent;
}

function contextStage(state: CaseState): 'discover' | 'select' | 'call' | 'reassess' | undefined {
  const { stages } = state;
  if (!state.rules.context) return undefined;
  if (!stages.includes('discover')) return 'discover';
  if (state.tools.length > 0 && !stages.includes('select')) return 'select';
  if (state.pendingCalls.length > 0) return 'call';
  return state.results.length > 0 && !stages.includes('reassess') ? 'reassess' : undefined;
}

function debateStage({ view, stages }: CaseState): 'view' | 'critique' | undefined {
  if (!view) return 'view';
  return stages.at(-1) === 'view' || stages.at(-1) === 'revise' ? 'critique' : undefined;
}

/** A Critic that falls two levels from its own view may only be agreeable, so a person looks. */
function hasConsensus({ critiques, view }: CaseState, { level }: Assessment): boolean {
  const critique = critiques.at(-1);
  if (!view || critique?.stance !== 'support' || critique.level !== level) return false;
  return rank(view.level) - rank(level) < 2;
}

function afterConsensus(state: ValidatedState, level: Level): Step | Conclusion {
  if (state.subject.kind === 'release') {
    return { outcome: 'judged', level, approve: rank(level) <= rank(state.rules.approve_up_to) };
  }
  return state.plan ? { outcome: 'planned', level, plan: state.plan } : { stage: 'plan', state };
}
