import * as z from 'zod';

export const LEVELS = ['low', 'medium', 'high', 'critical'] as const;
export const MAX_TOOL_CALLS = 3;

export type Level = (typeof LEVELS)[number];
export type Observations = z.infer<typeof observations>;
export type Assessment = z.infer<ReturnType<typeof assessmentCiting>>;
export type Critique = z.infer<ReturnType<typeof critiqueCiting>>;
export type Selection = z.infer<ReturnType<typeof selectionAmong>>;
export type Plan = z.infer<typeof plan>;

export function rank(level: Level): number {
  return LEVELS.indexOf(level);
}

export function text(maxLength: number): z.ZodString {
  return z
    .string()
    .min(1)
    .max(maxLength)
    .refine((value) => value.isWellFormed(), 'holds half of a character');
}

const sentence = text(240);

/** Scout's reply has no place for a judgement. */
export const observations = z.strictObject({
  observations: z.array(sentence).min(1).max(6),
  unknowns: z.array(sentence).max(2),
});

export const plan = z.strictObject({
  priority: z.enum(['routine', 'elevated', 'urgent', 'immediate']),
  immediate_action: sentence,
  deployment: sentence,
  readiness: sentence,
  monitoring: sentence,
});

// A model writes fields in order, so reasons come before the verdict that should follow from them.
// Confidence is a whole number because llama.cpp's grammars bound only integers.
export function assessmentCiting(id: z.ZodType<string>): z.ZodType<{
  factors: { factor: string; cites: string[] }[];
  concern: string;
  level: Level;
  confidence_percent: number;
}> {
  const factor = z.strictObject({ factor: sentence, cites: z.array(id).min(1).max(4) });
  return z.strictObject({
    factors: z.array(factor).min(1).max(3),
    concern: sentence,
    level: z.enum(LEVELS),
    confidence_percent: z.int().min(0).max(100),
  });
}

export function critiqueCiting(
  id: z.ZodType<string>,
): z.ZodType<{ reason: string; cites: string[]; level: Level; stance: 'support' | 'challenge' }> {
  return z.strictObject({
    reason: sentence,
    cites: z.array(id).min(1).max(4),
    level: z.enum(LEVELS),
    stance: z.enum(['support', 'challenge']),
  });
}

/** Arguments are JSON text, since not every provider accepts an object of open shape. */
export function selectionAmong(
  tool: z.ZodType<string>,
): z.ZodType<{ calls: { tool: string; arguments: string }[] }> {
  const call = z.strictObject({ tool, arguments: text(400) });
  return z.strictObject({ calls: z.array(call).max(MAX_TOOL_CALLS) });
}
