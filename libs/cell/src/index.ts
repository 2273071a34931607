export { findNatsServer } from './binary/find.ts';
export { CellError, type CellErrorCode } from './error.ts';
export { claimFolder } from './folder.ts';
export { cellPaths, type CellPaths } from './paths.ts';
export { startCell, type RunningCell, type StartOptions } from './start.ts';
export { cellStatus, type CellStatus, type ServiceStatus } from './status.ts';
export { stopCell } from './stop.ts';
export { acceptRestore, orderRecovery, recoveryOutcome } from './orders.ts';
