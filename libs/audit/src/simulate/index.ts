export { readCases, type Case, type Cases } from './cases-file.ts';
export type { Change, ChangeKind } from './compare.ts';
export { runCases, type CaseResult } from './run-cases.ts';
export { simulate, type Simulation } from './simulate.ts';
export type { Decision } from './trial.ts';
