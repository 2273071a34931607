export * from './documents.ts';
export * from './rollback.ts';
export * from './units.ts';
export * from './visible.ts';
