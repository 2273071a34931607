export { about, releaseRequest, type Asked, type ReleaseFields } from './asked.ts';
export { TestCell } from './cell.ts';
export { FakeClock } from './clock.ts';
export { TestLedger, type CellSetup } from './ledger.ts';
export { policyChange, testPolicy, type PolicyParts } from './policy.ts';
export { TestReader } from './reader.ts';
