// Apart from the rest, so that the command line can use these without loading the index's addon.
export * from './durable-files.ts';
export * from './shelf.ts';
