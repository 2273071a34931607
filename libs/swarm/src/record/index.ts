export { applyStage, foldCase, RecordError } from './fold.ts';
export { nextStep, type Conclusion, type Step, type ValidatedState } from './next.ts';
export { LEVELS, plan as planSchema, type Level, type Plan } from './replies.ts';
export { rulesSchema, stageRecordSchema } from './stage.ts';
export type { Role, Rules, Stage, StageRecord } from './stage.ts';
export type { Case, CaseState, Evidence } from './state.ts';
export { MAX_SUBJECT_BYTES, subjectSchema, type Circumstances, type Subject } from './subject.ts';
export { summarize, type CaseSummary, type Position } from './summary.ts';
