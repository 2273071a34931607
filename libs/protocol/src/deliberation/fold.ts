import { nextStep } from './next.ts';
import type { Failure, StageRecord } from './stage.ts';
import { evidenceOf, type Case, type CaseState } from './state.ts';

/** A record that the rules do not allow at its place in a case. */
export class RecordError extends Error {
  override readonly name = 'RecordError';
  readonly code = 'out_of_turn';
}

/** The state after these records, which have passed `stageRecordSchema`. */
export function foldCase({ subject, rules }: Case, records: readonly StageRecord[]): CaseState {
  return records.reduce<CaseState>(applyStage, {
    subject,
    rules,
    stages: [],
    tokens: 0,
    durationMs: 0,
    tools: [],
    pendingCalls: [],
    results: [],
    missing: [],
    assessments: [],
    critiques: [],
  });
}

export function applyStage(state: CaseState, record: StageRecord): CaseState {
  const due = nextStep(state);
  if (!('stage' in due)) throw new RecordError(`"${record.stage}" follows the end of the case`);
  if (due.stage !== record.stage) {
    throw new RecordError(`"${record.stage}" stands where "${due.stage}" is due`);
  }
  return {
    ...state,
    stages: [...state.stages, record.stage],
    tokens: state.tokens + record.tokens.input + record.tokens.output,
    durationMs: state.durationMs + record.duration_ms,
    pendingCalls: state.pendingCalls.slice(1),
    ...effectOf(state, record),
  };
}

function effectOf(state: CaseState, record: StageRecord): Partial<CaseState> {
  const fail = (failure: Failure): Partial<CaseState> => ({
    failure: { ...failure, stage: record.stage },
  });
  if ('failure' in record) {
    const source = state.pendingCalls[0]?.tool;
    if (source === undefined) return fail(record.failure);
    return { missing: [...state.missing, { source, reason: record.failure.message }] };
  }
  const known = [...evidenceOf(state).map(({ id }) => id), ...state.tools.map(({ name }) => name)];
  const invented = referencesIn(record).find((reference) => !known.includes(reference));
  if (invented !== undefined) {
    return fail({ code: 'invalid_reply', message: `${invented} is not part of this case` });
  }
  switch (record.stage) {
    case 'observe':
      return { scene: record.output };
    case 'discover':
      return record.output;
    case 'select':
      return { pendingCalls: record.output.calls };
    case 'call':
      return { results: [...state.results, record.output] };
    case 'view':
      return { view: record.output };
    case 'critique':
      return { critiques: [...state.critiques, record.output] };
    case 'plan':
      return { plan: record.output };
    default:
      return { assessments: [...state.assessments, record.output] };
  }
}

function referencesIn({ output }: Extract<StageRecord, { output: unknown }>): string[] {
  if ('factors' in output) return output.factors.flatMap(({ cites }) => cites);
  if ('calls' in output) return output.calls.map(({ tool }) => tool);
  return 'cites' in output ? output.cites : [];
}
