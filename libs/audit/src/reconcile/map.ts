import {
  compileResourcePattern,
  duration,
  list,
  mapping,
  message,
  readYamlFile,
  scalarText,
  section,
  word,
} from '@aegis/policy';
import * as z from 'zod';
import { DEFAULT_MAPS } from './default-maps.ts';
import type { LogFormat } from './formats.ts';
import { capture, meets, rename, type Conditions, type Deed, type Renaming } from './patterns.ts';

export type FieldName = 'time' | keyof Deed | 'release' | 'call' | 'status';

/** How one log's words become the ledger's. */
export interface LogMap {
  format: LogFormat;
  toleranceMs: number;
  fields: Partial<Record<FieldName, string[] | undefined>>;
  hasFailed(status: string): boolean;
  /** The name of the rule that leaves this call out. */
  ignoredAs(deed: Deed): string | undefined;
  translate(deed: Deed): { agent: string; action: string; resource: string };
  isInScope(resource: string): boolean;
}

const text = word((value) => value);
/** Statuses such as 403 and false are text to a pattern. */
const pattern = scalarText().pipe(text as z.ZodType<string, string>);
const patterns = list(
  pattern.transform((value) => value.split('*')),
  1,
);
const conditions = {
  identity: patterns.optional(),
  verb: patterns.optional(),
  object: patterns.optional(),
};
const hasCondition = (rule: Conditions): boolean =>
  (rule.identity ?? rule.verb ?? rule.object) !== undefined;
const NEEDS_CONDITION = 'needs an identity, a verb or an object';

const ignoreRule = mapping({
  name: message(),
  ...conditions,
  unless: mapping(conditions).refine(hasCondition, NEEDS_CONDITION).optional(),
}).refine(hasCondition, NEEDS_CONDITION);

/**
 * The format's default map, with each section that `source` has in place of the default's.
 * @throws PolicyError with each mistake's line.
 */
export function readMap(format: LogFormat, source = ''): LogMap {
  const schema = mapSchema(format);
  const defaults = readYamlFile(DEFAULT_MAPS[format], () => schema);
  const own = readYamlFile(source, () => schema);
  const {
    tolerance = 0,
    failed = [],
    ignore = [],
    agents = [],
    actions = [],
    resources = [],
    scope = [],
  } = { ...defaults, ...own };
  return {
    format,
    toleranceMs: tolerance,
    fields: { ...defaults.fields, ...own.fields },
    hasFailed: (status) => capture(failed, status) !== undefined,
    ignoredAs: (deed) =>
      ignore.find((rule) => meets(rule, deed) && !(rule.unless && meets(rule.unless, deed)))?.name,
    translate: (deed) => ({
      agent: rename(agents, deed, 'identity'),
      action: rename(actions, deed, 'verb'),
      resource: rename(resources, deed, 'object'),
    }),
    isInScope: (resource) => scope.some(({ matches }) => matches(resource.split('/'))),
  };
}

interface MapFile {
  tolerance?: number;
  fields?: LogMap['fields'];
  failed?: string[][];
  ignore?: z.infer<typeof ignoreRule>[];
  agents?: Renaming[];
  actions?: Renaming[];
  resources?: Renaming[];
  scope?: ReturnType<typeof compileResourcePattern>[];
}

function mapSchema(format: LogFormat): z.ZodType<MapFile> {
  const isFree = format === 'jsonl';
  const names: FieldName[] = isFree
    ? ['time', 'identity', 'verb', 'object', 'release', 'call', 'status']
    : ['release'];
  const places = Object.fromEntries(names.map((name) => [name, list(text, 1).optional()]));
  return mapping({
    tolerance: duration(1).optional(),
    fields: section(mapping(places), {}).optional(),
    ...(isFree && { failed: patterns.optional() }),
    ignore: section(z.array(ignoreRule), []).optional(),
    agents: renamings('identity', 'agent').optional(),
    actions: renamings('verb', 'action').optional(),
    resources: renamings('object', 'resource').optional(),
    scope: list(word(compileResourcePattern), 1).optional(),
  }) as z.ZodType<MapFile>;
}

function renamings(from: keyof Deed, to: string): z.ZodType<Renaming[]> {
  const rule = mapping({ ...conditions, [to]: text })
    .transform(
      (written) => ({ ...written, result: (written as Record<string, unknown>)[to] }) as Renaming,
    )
    .refine(({ result, [from]: alternatives = [['']] }) => {
      const numbers = [...result.matchAll(/\$(\d)/g)].map(([, digit]) => Number(digit));
      return alternatives.every((pieces) => Math.max(0, ...numbers) < pieces.length);
    }, `the ${to} has a $ number with no * for it in the ${from}`);
  return section(z.array(rule), []);
}
