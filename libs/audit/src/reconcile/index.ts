export { DEFAULT_MAPS } from './default-maps.ts';
export type { LogFormat } from './formats.ts';
export { readLog, type Log } from './log.ts';
export { readMap, type LogMap } from './map.ts';
export { reconcile, type ListedAction, type Reconciliation } from './reconcile.ts';
