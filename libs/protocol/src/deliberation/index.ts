export * from './fold.ts';
export * from './next.ts';
export * from './replies.ts';
export * from './stage.ts';
export * from './state.ts';
export * from './subject.ts';
export * from './summary.ts';
