import { withoutSecrets } from '@aegis/protocol';
import {
  applyStage,
  foldCase,
  MAX_LENGTH,
  nextStep,
  ROLE_OF,
  stageRecordSchema,
  type Case,
  type CaseState,
  type StageRecord,
  type Step,
} from '@aegis/protocol/deliberation';
import { callArguments } from './context/arguments.ts';
import { mcpContext, type ContextSource } from './context/client.ts';
import { excerpt } from './context/excerpt.ts';
import { messageOf } from './errors.ts';
import { askModel } from './model.ts';
import { promptFor } from './prompts.ts';
import { secretsIn, type Settings } from './settings.ts';

export interface RunOptions {
  /** The bytes of an incident's image. */
  image?: Uint8Array;
  /** Aborting rejects, and leaves no record, so the stage is still due after a restart. */
  signal?: AbortSignal;
  /** In place of the settings' MCP servers. */
  context?: ContextSource;
}

export interface DeliberateOptions extends RunOptions {
  /** Stages already recorded, which are not run again. */
  records?: readonly StageRecord[];
  /** Awaited before the next stage starts. */
  onStage?: (record: StageRecord) => void | Promise<void>;
}

/** Runs a case to its end. `summarize` or `nextStep` gives the conclusion of the state. */
export async function deliberate(
  opened: Case,
  settings: Settings,
  { records = [], onStage, ...options }: DeliberateOptions = {},
): Promise<CaseState> {
  let state = foldCase(opened, records);
  for (let step = nextStep(state); 'stage' in step; step = nextStep(state)) {
    const record = await runStage(step, settings, options);
    await onStage?.(record);
    state = applyStage(state, record);
  }
  return state;
}

/** Runs the stage that `nextStep` gave. A failure of a model or a tool is a record too, and none holds a secret. */
export async function runStage(
  step: Step,
  settings: Settings,
  options: RunOptions = {},
): Promise<StageRecord> {
  const secrets = secretsIn(settings);
  const { image, signal, context = mcpContext(settings.servers, secrets) } = options;
  const { stage, state } = step;
  const role = ROLE_OF[stage];
  const leftMs = state.rules.case_seconds * 1000 - state.durationMs;
  const result =
    stage === 'discover' || stage === 'call'
      ? await useContext(step, context, secrets, Math.min(leftMs, settings.toolTimeoutMs), signal)
      : await askModel(settings.models[role], {
          prompt: promptFor(step),
          subject: state.subject,
          image,
          timeoutMs: Math.min(leftMs, settings.stageTimeoutMs),
          replyTokens: Math.min(settings.replyTokens, state.rules.case_tokens - state.tokens + 1),
          signal,
        });
  signal?.throwIfAborted();
  return stageRecordSchema.parse({ stage, role, ...withoutSecrets(result, secrets) });
}

async function useContext(
  { state }: Step,
  context: ContextSource,
  secrets: string[],
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<object> {
  const startedMs = performance.now();
  const timeout = AbortSignal.timeout(Math.ceil(timeoutMs));
  const until = signal ? AbortSignal.any([signal, timeout]) : timeout;
  const [call] = state.pendingCalls;
  let result: object;
  try {
    const output = call
      ? await context.call(call.tool, callArguments(state, call), until)
      : await context.discover(until);
    result = { output };
  } catch (error) {
    const code = timeout.aborted ? 'timeout' : 'tool_error';
    result = { failure: { code, message: excerpt(messageOf(error), MAX_LENGTH.reason, secrets) } };
  }
  const duration_ms = Math.round(performance.now() - startedMs);
  return {
    model: null,
    prompt_hash: null,
    tokens: { input: 0, output: 0 },
    duration_ms,
    ...result,
  };
}
