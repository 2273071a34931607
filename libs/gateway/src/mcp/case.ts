import { isObject, type Json, type JsonObject } from '@aegis/evidence';
import { PLACEHOLDER, type Mapping, type ToolMapping } from './mapping.ts';
import { objectAt, type Message } from './messages.ts';
import { placeOf, segmentOf, unjudgeable } from './names.ts';

const MAX_RESOURCES = 256;
const DOT_SEGMENT = /(?:[/\\]|%2f|%5c)(?:\.|%2e){1,2}(?:[/\\?#]|%2f|%5c| *$)/i;

/** What is put to the gate for one message. */
export interface Case {
  action: string;
  /** One release for each, and the message needs them all. */
  resources: string[];
  params: JsonObject;
  /** Kept as an attachment: a tool's arguments, or all that another message says. */
  content: JsonObject;
  /** What the server is sent if the gate agrees. */
  message: Message;
}

/**
 * @param method For a client's answer, the method that the server asked with.
 * @throws GatewayError if the message does not say plainly what it is about.
 */
export function caseOf(mapping: Mapping, method: string, message: Message): Case {
  if (method === 'tools/call') return toolCase(mapping, message);
  const content = message.params ?? message.result ?? {};
  const name = method.split('/').map((part) => segmentOf(part, 'each part of the method'));
  const resources = [[mapping.prefix, ...name].join('/')];
  return { action: method, resources, params: subjectOf(method, content), content, message };
}

function toolCase({ prefix, root, tools }: Mapping, message: Message): Case {
  const { name, arguments: given } = pick(message.params ?? {}, ['name', 'arguments']);
  if (typeof name !== 'string') throw unjudgeable('the call names no tool');
  if (given != null && !isObject(given)) throw unjudgeable('the arguments must be an object');
  const tool = tools.get(name) ?? {};
  const asked = objectAt(message.params, 'arguments') ?? {};
  const base = `${prefix}/${baseOf(name, tool, asked)}`;

  const resources = new Set<string>();
  const paths = pick(asked, tool.paths ?? []);
  const respelt = (tool.paths ?? []).map((key): [string, Json] => {
    const visit = (value: Json | undefined): string => {
      const { path, segments } = placeOf(value, `the argument ${key}`, root);
      resources.add([base, ...segments].join('/'));
      if (resources.size > MAX_RESOURCES)
        throw unjudgeable(`a call names at most ${MAX_RESOURCES} paths`);
      return path;
    };
    const value = paths[key];
    return [key, Array.isArray(value) ? value.map(visit) : visit(value)];
  });
  const content = { ...asked, ...Object.fromEntries(respelt) };
  return {
    action: tool.action ?? 'call',
    resources: resources.size > 0 ? [...resources] : [base],
    params: { ...pick(content, tool.params ?? []), mcp_tool: name },
    content,
    message: tool.paths
      ? { ...message, params: { ...message.params, arguments: content } }
      : message,
  };
}

function baseOf(name: string, { resource }: ToolMapping, asked: JsonObject): string {
  if (resource === undefined) return segmentOf(name, "the tool's name");
  const fill = (part: string): string => {
    const key = PLACEHOLDER.exec(part)?.[1];
    if (key === undefined) return part;
    const value = pick(asked, [key])[key];
    // A server that joins it into a path or a URL would reach another resource than was judged.
    if (typeof value === 'string' && /[/\\%?#]/.test(value))
      throw unjudgeable(`the argument ${key} must be a name, with none of / \\ % ? #`);
    return segmentOf(value, `the argument ${key}`);
  };
  return resource.split('/').map(fill).join('/');
}

function subjectOf(method: string, content: JsonObject): JsonObject {
  const { roots } = content;
  if (method === 'roots/list' && Array.isArray(roots))
    return { roots: roots.map((root) => plainUri(isObject(root) ? root.uri : undefined)) };
  if (method === 'prompts/get') return pick(content, ['name']);
  return method.startsWith('resources/') ? { uri: plainUri(pick(content, ['uri']).uri) } : {};
}

function plainUri(uri: unknown): string {
  if (typeof uri === 'string' && !DOT_SEGMENT.test(uri) && !/\p{Cc}/u.test(uri)) return uri;
  throw unjudgeable('a URI must be text with no "." or ".." segment');
}

/** Some parsers, Go's among them, would take `Path` for `path`, and so act on a value that was not judged. */
function pick(object: JsonObject, keys: readonly string[]): JsonObject {
  const fold = (key: string): string => key.toUpperCase().toLowerCase();
  const folded = keys.map(fold);
  const entries = Object.entries(object).filter(([key]) => folded.includes(fold(key)));
  const twin = entries.find(([key]) => !keys.includes(key));
  if (twin) throw unjudgeable(`${twin[0]} differs only in case from a name that is judged`);
  return Object.fromEntries(entries);
}
