import { isAlias, isMap, isNode, isScalar, isSeq, type Node, type YAMLMap } from 'yaml';
import { quote } from '../text.ts';
import { MAX_POLICY_LENGTH, QUOTE_HINT, type Source } from './source.ts';

const MAX_DEPTH = 16;

/**
 * Turns YAML nodes into plain data. The library's own conversion cannot say where an alias bomb is,
 * refuses an anchor that a hundred rules share, and drops the `!` of `when: ! allowed` as a tag.
 */
export function toPlainData(source: Source): unknown {
  const anchors = new Map<string, { value: unknown; size: number }>();
  let expandedSize = 0;
  return convert(source.root, 0);

  function convert(node: unknown, depth: number): unknown {
    if (!isNode(node)) return null;
    if (depth > MAX_DEPTH) fail(node, 'the file is nested too deeply');
    if (node.tag) fail(node, `YAML reads a leading ! as a tag; ${QUOTE_HINT}`);
    const sizeBefore = expandedSize;
    const value = contentOf(node, depth + 1);
    if (++expandedSize > 2 * MAX_POLICY_LENGTH) fail(node, 'aliases expand to too large a policy');
    if (node.anchor) anchors.set(node.anchor, { value, size: expandedSize - sizeBefore });
    return value;
  }

  function contentOf(node: Node, depth: number): unknown {
    if (isMap(node)) return convertMap(node, depth);
    if (isSeq(node)) return node.items.map((item) => convert(item, depth));
    if (!isAlias(node)) {
      expandedSize += String(node.value).length;
      return node.value;
    }
    const anchor = anchors.get(node.source);
    if (!anchor) fail(node, `${quote(`*${node.source}`)} names no earlier anchor; ${QUOTE_HINT}`);
    expandedSize += anchor.size;
    return anchor.value;
  }

  function convertMap(map: YAMLMap, depth: number): Record<string, unknown> {
    const entries = new Map<string, unknown>();
    for (const { key, value } of map.items) {
      if (!isScalar(key)) fail(isNode(key) ? key : map, 'a key must be plain text');
      const name = String(convert(key, depth));
      if (name === '__proto__') report(key, '"__proto__" cannot be a key');
      else if (entries.has(name)) report(key, `duplicate key ${quote(name)}`);
      else entries.set(name, convert(value, depth));
    }
    return Object.fromEntries(entries);
  }

  function report(node: Node, message: string): void {
    source.report(node.range?.[0] ?? 0, message);
  }

  function fail(node: Node, message: string): never {
    report(node, message);
    throw source.error();
  }
}
