import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import type { Document, Node, Pair, YAMLError } from 'yaml';
import { PolicyError, type Problem } from '../error.ts';
import { printable } from '../text.ts';

export type Path = readonly PropertyKey[];

export const MAX_POLICY_LENGTH = 1_048_576;
export const MAX_PROBLEMS = 100;

export const QUOTE_HINT = 'put text that starts with *, ! or & or that holds ": " in quotes';

/** A parsed YAML file that collects problems by their place in it. */
export class Source {
  readonly root: unknown;
  readonly #text: string;
  readonly #lines = new LineCounter();
  readonly #problems: Problem[] = [];

  /** Throws a `PolicyError` if the text is not YAML. */
  constructor(text: string) {
    if (text.length > MAX_POLICY_LENGTH) {
      throw wholeFileError(`the file can be at most ${MAX_POLICY_LENGTH} characters`);
    }
    if (text.includes('\0')) throw wholeFileError('the file holds NUL bytes; save it as UTF-8');
    this.#text = text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
    const document = this.#parse();
    this.root = document.contents;
    if (document.errors.length > 0) this.#reportPasteMarks();
    for (const error of document.errors) this.report(error.pos[0], explain(error));
    this.#reportOddIndentation();
    this.throwIfProblems();
  }

  report(position: number, message: string): void {
    if (this.#problems.length >= MAX_PROBLEMS) return;
    const { line, col } = this.#lines.linePos(position);
    this.#problems.push({ line, column: col, message: printable(message) });
  }

  /** Where the value at `path` starts, or else the nearest thing to it that is written out. */
  valuePosition(path: Path, offset = 0): number {
    const node = this.#find(path).value;
    const [start = 0, end] = node?.range ?? [];
    if (offset === 0 || !isScalar(node)) return start;
    // Folding and escapes move characters about; only text written as it reads can be pointed into.
    const found = this.#text.slice(start, end).indexOf(String(node.value));
    return found < 0 ? start : start + found + offset;
  }

  keyPosition(path: Path): number {
    return this.#find(path).key?.range?.[0] ?? this.valuePosition(path);
  }

  lineOf(path: Path): number {
    return this.#lines.linePos(this.keyPosition(path)).line;
  }

  throwIfProblems(): void {
    if (this.#problems.length > 0) throw this.error();
  }

  error(): PolicyError {
    return new PolicyError(
      this.#problems.toSorted((a, b) => a.line - b.line || a.column - b.column),
    );
  }

  #parse(): Document {
    // Duplicate keys are found later, in linear time and along with the other mistakes.
    return parseDocument(this.#text, {
      lineCounter: this.#lines,
      prettyErrors: false,
      schema: 'core',
      uniqueKeys: false,
    });
  }

  /** The parser's own words for these point elsewhere. */
  #reportPasteMarks(): void {
    for (const { index } of this.#text.matchAll(/^```/gm))
      this.report(index, 'the line is a Markdown code fence; remove it');
    for (const { index } of this.#text.matchAll(/^[ -]*\w+:[\u00a0\u2000-\u200b\u202f\u3000]/gm))
      this.report(index, 'the colon is followed by a no-break or other special space');
  }

  /** Text pasted from a web page is often indented with spaces that YAML takes for letters. */
  #reportOddIndentation(): void {
    for (const { index } of this.#text.matchAll(/^ *[\u00a0\u2000-\u200b\u202f\u3000]/gm)) {
      this.report(index, 'the line is indented with a no-break or other special space');
    }
  }

  #find(path: Path): { key?: Node; value?: Node } {
    let found: { key?: Node; value?: Node } = isNode(this.root) ? { value: this.root } : {};
    for (const step of path) {
      const { value } = found;
      const item = isSeq(value) ? value.items[Number(step)] : undefined;
      const pair = isMap(value) ? value.items.find((entry) => hasKey(entry, step)) : undefined;
      if (isNode(item)) found = { value: item };
      else if (pair) found = { key: pair.key as Node, value: (pair.value ?? pair.key) as Node };
      else break;
    }
    return found;
  }
}

function hasKey({ key }: Pair, name: PropertyKey): boolean {
  return isScalar(key) && String(key.value) === name;
}

function wholeFileError(message: string): PolicyError {
  return new PolicyError([{ line: 1, column: 1, message }]);
}

function explain({ code, message }: YAMLError): string {
  switch (code) {
    case 'TAB_AS_INDENT':
      return 'the line is indented with a tab; YAML needs spaces';
    case 'MULTIPLE_DOCS':
      return 'the file must be one YAML document, and a second one starts here';
    case 'RESOURCE_EXHAUSTION':
      return 'the file is nested too deeply';
    case 'BAD_ALIAS':
    case 'BLOCK_AS_IMPLICIT_KEY':
    case 'TAG_RESOLVE_FAILED':
      return `${message}; ${QUOTE_HINT}`;
    case 'UNEXPECTED_TOKEN':
      return `${message}; check the indentation, and quote a value whole or not at all`;
    default:
      return message;
  }
}
