import type { LanguageModel, LanguageModelUsage } from 'ai';
import * as z from 'zod';
import { canonicalJson, sha256 } from '@aegis/evidence';
import { describeProblem } from '@aegis/protocol';
import {
  clip,
  MAX_LENGTH,
  type Failure,
  type StageCost,
  type Subject,
} from '@aegis/protocol/deliberation';
import { messageOf, SwarmError } from './errors.ts';
import type { Prompt } from './prompts.ts';
import type { ModelSettings } from './settings.ts';

export interface Question<Reply> {
  prompt: Prompt<Reply>;
  subject: Subject;
  image?: Uint8Array;
  timeoutMs: number;
  replyTokens: number;
  signal?: AbortSignal;
}

export type Answer<Reply> = StageCost & ({ output: Reply } | { failure: Failure });

/** Asks for structured output. Whatever the model or its server does wrong is in the answer. */
export async function askModel<Reply>(
  settings: ModelSettings,
  question: Question<Reply>,
): Promise<Answer<Reply>> {
  const { prompt, signal } = question;
  const images = imageParts(question);
  const [{ generateText, Output }, model] = await Promise.all([import('ai'), open(settings)]);
  // The SDK would print its warnings on stdout, amid a command's JSON.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  const startedMs = performance.now();
  const timeout = AbortSignal.timeout(Math.ceil(question.timeoutMs));
  let usage: LanguageModelUsage | undefined;
  const cost = (): StageCost => ({
    model: settings.name,
    prompt_hash: promptHash(prompt, images.length > 0 ? question.image : undefined),
    tokens: { input: count(usage?.inputTokens), output: count(usage?.outputTokens) },
    duration_ms: Math.round(performance.now() - startedMs),
  });
  try {
    const { output } = await generateText({
      model,
      system: prompt.system,
      messages: [{ role: 'user', content: [...images, { type: 'text', text: prompt.text }] }],
      output: Output.object({ schema: prompt.schema }),
      maxOutputTokens: question.replyTokens,
      temperature: settings.temperature,
      maxRetries: 1,
      abortSignal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      onStepFinish: (step) => void (usage = step.usage),
    });
    return { ...cost(), output };
  } catch (error) {
    signal?.throwIfAborted();
    const [code, problem]: [Failure['code'], string] = timeout.aborted
      ? ['timeout', `no reply within ${Math.ceil(question.timeoutMs) / 1000} s`]
      : usage
        ? ['invalid_reply', replyProblem(error)]
        : ['model_error', messageOf(error)];
    // Some servers quote the key that they refuse.
    const message = settings.apiKey ? problem.replaceAll(settings.apiKey, '[key]') : problem;
    return { ...cost(), failure: { code, message: clip(message, MAX_LENGTH.reason) } };
  }
}

export function promptHash({ system, text, schema }: Prompt, image?: Uint8Array): string {
  const parts = { system, text, schema: z.toJSONSchema(schema), image: image && sha256(image) };
  return sha256(canonicalJson(parts));
}

async function open({ provider, url, name, apiKey }: ModelSettings): Promise<LanguageModel> {
  const options = { baseURL: url, apiKey };
  if (provider === 'gemini') {
    return (await import('@ai-sdk/google')).createGoogleGenerativeAI(options)(name);
  }
  if (provider === 'anthropic') {
    return (await import('@ai-sdk/anthropic')).createAnthropic(options)(name);
  }
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ ...options, name: 'aegis', supportsStructuredOutputs: true })(
    name,
  );
}

function imageParts({
  prompt,
  subject,
  image,
}: Question<unknown>): { type: 'image'; image: Uint8Array; mediaType: string }[] {
  if (!prompt.showsImage || subject.kind !== 'incident' || !subject.image) return [];
  if (!image || sha256(image) !== subject.image.sha256) {
    throw new SwarmError('bad_subject', 'the image is missing, or is not the one in the case');
  }
  return [{ type: 'image', image, mediaType: subject.image.media_type }];
}

function replyProblem(error: unknown): string {
  if (error instanceof z.ZodError) return describeProblem(error);
  if (error instanceof Error && error.cause) return replyProblem(error.cause);
  return 'the reply is not complete JSON';
}

function count(tokens = 0): number {
  return Math.min(Math.max(Math.round(tokens), 0), 2 ** 32);
}
