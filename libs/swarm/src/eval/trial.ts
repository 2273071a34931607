import * as z from 'zod';
import { canonicalJson, sha256 } from '@aegis/evidence';
import {
  applyStage,
  foldCase,
  LEVELS,
  nextStep,
  stageRecordSchema,
  type CaseState,
  type StageRecord,
} from '@aegis/protocol/deliberation';
import { askModel } from '../model.ts';
import { singleAgentPrompt } from '../prompts.ts';
import { runStage } from '../run.ts';
import type { Settings } from '../settings.ts';
import type { LabelledCase } from './cases.ts';
import {
  contextOf,
  forcedRecord,
  plantedResult,
  sabotagedSubject,
  type Sabotage,
} from './sabotage.ts';

export const ARMS = ['single', 'roles', 'swarm'] as const;

const level = z.enum(LEVELS);
/** With no level, the arm gave no answer and the case would go to a person. */
const verdict = z.object({
  level: level.optional(),
  confidence_percent: z.number().optional(),
  referral: z.string().optional(),
  tokens: z.number(),
  duration_ms: z.number(),
});

export const trialSchema = z.object({
  key: z.string(),
  id: z.string(),
  accepted: z.array(level),
  single: verdict,
  roles: verdict,
  swarm: verdict,
  calm: z.boolean(),
  critic_view: level.optional(),
  revised: z.boolean(),
  records: z.array(stageRecordSchema),
});

export type Arm = (typeof ARMS)[number];
export type Verdict = z.infer<typeof verdict>;
export type Trial = z.infer<typeof trialSchema>;

export interface TrialPlan {
  labelled: LabelledCase;
  repeat: number;
  sabotage?: Sabotage;
}

/** Names all that a trial depends on, so that a saved one is reused only for the same question. */
export function trialKey(plan: TrialPlan, { models, servers, ...limits }: Settings): string {
  const opened = foldCase({ subject: plan.labelled.subject, rules: limits.rules }, []);
  return sha256(
    canonicalJson({
      plan,
      limits,
      system: singleAgentPrompt(opened).system,
      models: Object.values(models).map(({ apiKey, ...model }) => model),
      servers: servers.map(({ token, ...server }) => server),
    }),
  );
}

/**
 * One case through all three arms. The roles without the Critic are the swarm's own stages up to the
 * Critic's first, so the difference between those two arms is the Critic's and not chance.
 */
export async function runTrial(plan: TrialPlan, settings: Settings): Promise<Trial> {
  const { labelled, sabotage } = plan;
  const planted = plantedResult(labelled, sabotage);
  const context = planted && contextOf(planted);
  const subject = sabotagedSubject(labelled.subject, sabotage);
  const rules = { ...settings.rules, context: settings.rules.context || context !== undefined };
  const records: StageRecord[] = [];
  let state = foldCase({ subject, rules }, []);
  let beforeCritic: CaseState | undefined;
  let step = nextStep(state);
  for (; 'stage' in step; step = nextStep(state)) {
    if (step.stage === 'view') beforeCritic = state;
    const record =
      forcedRecord(step, labelled, sabotage) ?? (await runStage(step, settings, { context }));
    records.push(record);
    state = applyStage(state, record);
  }
  const swarm = verdictOf(state, step.outcome === 'referred' ? step.reason : undefined);
  const roles = beforeCritic ? verdictOf(beforeCritic) : swarm;
  return {
    key: trialKey(plan, settings),
    id: labelled.id,
    accepted: labelled.accepted,
    single: await judgeAlone(state, settings),
    roles,
    swarm,
    calm: step.outcome === 'calm',
    critic_view: state.view?.level,
    revised: state.assessments.at(-1)?.level !== (beforeCritic ?? state).assessments.at(-1)?.level,
    records,
  };
}

function verdictOf({ assessments, tokens, durationMs }: CaseState, referral?: string): Verdict {
  const { level, confidence_percent } = (referral ? undefined : assessments.at(-1)) ?? {};
  return { level, confidence_percent, referral, tokens, duration_ms: durationMs };
}

async function judgeAlone(state: CaseState, settings: Settings): Promise<Verdict> {
  const answer = await askModel(settings.models.risk, {
    prompt: singleAgentPrompt(state),
    subject: state.subject,
    timeoutMs: settings.stageTimeoutMs,
    replyTokens: settings.replyTokens,
  });
  const { tokens, duration_ms } = answer;
  const cost = { tokens: tokens.input + tokens.output, duration_ms };
  if ('failure' in answer) return { ...cost, referral: answer.failure.code };
  return {
    ...cost,
    level: answer.output.level,
    confidence_percent: answer.output.confidence_percent,
  };
}
