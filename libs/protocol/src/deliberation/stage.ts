import * as z from 'zod';
import {
  assessmentCiting,
  critiqueCiting,
  observations,
  plan,
  selectionAmong,
  text,
} from './replies.ts';
import { sha256Hex } from './subject.ts';

export const ROLES = ['scout', 'risk', 'context', 'critic', 'commander'] as const;
export const MAX_TOOLS = 8;
export const MAX_LENGTH = { name: 130, reason: 300, input: 1000, result: 2000 } as const;

export const ROLE_OF = {
  observe: 'scout',
  assess: 'risk',
  discover: 'context',
  select: 'context',
  call: 'context',
  reassess: 'risk',
  view: 'critic',
  critique: 'critic',
  revise: 'risk',
  plan: 'commander',
} as const;

const name = text(MAX_LENGTH.name);
const reason = text(MAX_LENGTH.reason);
const id = z.string().regex(/^[OE]\d$/);
const assessment = assessmentCiting(id);
const missing = z.strictObject({ source: name, reason });
const tool = z.strictObject({ name, description: reason, input: text(MAX_LENGTH.input) });
const discovery = z.strictObject({
  tools: z.array(tool).max(MAX_TOOLS),
  missing: z.array(missing).max(MAX_TOOLS),
});
const toolResult = z.strictObject({
  source: name,
  arguments: text(MAX_LENGTH.input),
  text: text(MAX_LENGTH.result),
  truncated: z.boolean(),
});
const failure = z.strictObject({
  code: z.enum(['timeout', 'invalid_reply', 'model_error', 'tool_error']),
  message: reason,
});

const cost = z.strictObject({
  role: z.enum(ROLES),
  /** Null, as is the hash, for a stage that asks no model. */
  model: text(200).nullable(),
  prompt_hash: sha256Hex.nullable(),
  tokens: z.strictObject({ input: z.int().min(0), output: z.int().min(0) }),
  duration_ms: z.int().min(0),
});

const succeeded = z.discriminatedUnion('stage', [
  cost.extend({ stage: z.literal('observe'), output: observations }),
  cost.extend({ stage: z.enum(['assess', 'reassess', 'revise', 'view']), output: assessment }),
  cost.extend({ stage: z.literal('discover'), output: discovery }),
  cost.extend({ stage: z.literal('select'), output: selectionAmong(name) }),
  cost.extend({ stage: z.literal('call'), output: toolResult }),
  cost.extend({ stage: z.literal('critique'), output: critiqueCiting(id) }),
  cost.extend({ stage: z.literal('plan'), output: plan }),
]);

export const stageRecordSchema = z
  .union([succeeded, cost.extend({ stage: z.enum(Object.keys(ROLE_OF) as Stage[]), failure })])
  .refine(({ stage, role }) => ROLE_OF[stage] === role, 'that role does not run that stage');

/** Fixed when a case opens, so that a later change of settings cannot alter its conclusion. */
export const rulesSchema = z.strictObject({
  rounds: z.int().min(1).max(5).default(2),
  case_tokens: z.int().min(1).default(60_000),
  case_seconds: z.number().positive().max(86_400).default(600),
  calm_percent: z
    .union([z.int().min(1).max(100), z.literal('off')], 'expected 1 to 100, or off')
    .default(90),
  approve_up_to: z.enum(['low', 'medium']).default('low'),
  context: z.boolean(),
});

export type Role = (typeof ROLES)[number];
export type Stage = keyof typeof ROLE_OF;
export type StageRecord = z.infer<typeof stageRecordSchema>;
export type StageCost = Omit<z.infer<typeof cost>, 'role'>;
export type Failure = z.infer<typeof failure>;
export type Missing = z.infer<typeof missing>;
export type Tool = z.infer<typeof tool>;
export type Discovery = z.infer<typeof discovery>;
export type ToolResult = z.infer<typeof toolResult>;
export type Rules = z.infer<typeof rulesSchema>;

/** Fits others' text into a record. Control characters would take six bytes each as JSON. */
export function clip(value: string, maxLength: number): string {
  const fitted = value.slice(0, maxLength).replace(/(?!\n)\p{Cc}/gu, ' ');
  return fitted.toWellFormed() || '(empty)';
}
