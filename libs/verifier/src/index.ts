export { BundleWriter } from './bundle-writer.ts';
export { DraftFile } from './draft-file.ts';
export { FileError } from './file-error.ts';
export { DFAH_FORMAT, readFormat } from './format.ts';
export { JsonReader } from './json-reader.ts';
export { readDocument, readJsonLines, readLines, type Line } from './lines.ts';
export { MAX_ITEM_BYTES, Source, STDIN, type SourceOptions } from './source.ts';
