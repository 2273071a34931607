export { formatAmount } from './amount.ts';
export { parseDuration } from './duration.ts';
export { PolicyError, type Problem } from './error.ts';
export { changedName, isUnder, resourceNameProblem } from './names.ts';
export { compilePolicy } from './policy.ts';
export { STARTER_POLICY } from './starter.ts';
export { BUILT_IN_LENSES, SWARM } from './tiers.ts';
export type {
  Change,
  Charge,
  Judgement,
  LimitDemands,
  Policy,
  Principal,
  RiskSettings,
  Subject,
  Tier,
} from './types.ts';
export { BUILT_IN_GROUPS } from './patterns.ts';
export { condition, type Condition } from './condition.ts';
export {
  duration,
  list,
  mapping,
  message,
  name,
  oneOf,
  scalarText,
  section,
  wholeNumber,
  word,
} from './file/fields.ts';
export { compileResourcePattern } from './patterns.ts';
export { unknownWord } from './text.ts';
export { readYamlFile } from './file/read.ts';
