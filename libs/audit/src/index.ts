export { replay, replayExport, type Replay, type Watch, type Watcher } from './replay.ts';
