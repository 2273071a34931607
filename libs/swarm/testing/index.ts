export * from './http.ts';
export * from './replies.ts';
export * from './scripted-model.ts';
