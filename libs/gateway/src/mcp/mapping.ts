import { posix } from 'node:path';
import { list, mapping, readYamlFile, resourceNameProblem } from '@aegis/policy';
import * as z from 'zod';

export const PLACEHOLDER = /^\{([^{}]+)\}$/;

const argumentNames = list(z.string().min(1)).optional();

const resource = z.string().check(({ value, issues }) => {
  const isMixed = value.split('/').some((part) => /[{}]/.test(part) && !PLACEHOLDER.test(part));
  const message = isMixed ? 'an {argument} must be a whole segment' : resourceNameProblem(value);
  if (message) issues.push({ code: 'custom', message, input: value });
});

const tool = mapping({
  action: z.string().min(1).max(256).optional(),
  resource: resource.optional(),
  paths: argumentNames,
  params: argumentNames,
});

const treatment = z.enum(['pass', 'judge', 'refuse'], 'must be pass, judge or refuse');

const file = mapping({
  root: z
    .string()
    .refine((path) => posix.isAbsolute(path), 'must be an absolute path')
    .optional(),
  tools: z.record(z.string(), tool).optional(),
  methods: z
    .record(z.string(), treatment)
    .refine((methods) => !('tools/call' in methods), 'tools/call is always judged')
    .optional(),
});

export type ToolMapping = z.infer<typeof tool>;
export type Treatment = z.infer<typeof treatment>;

/** How a server's tools and methods are put to the gate. */
export interface Mapping {
  prefix: string;
  root: string | undefined;
  tools: ReadonlyMap<string, ToolMapping>;
  methods: ReadonlyMap<string, Treatment>;
}

/** These neither act nor give out content. Every other method is judged, even one that is new to MCP. */
const HARMLESS = [
  'initialize',
  'ping',
  'tools/list',
  'prompts/list',
  'resources/list',
  'resources/templates/list',
  'resources/unsubscribe',
  'logging/setLevel',
  'tasks/get',
  'tasks/list',
  'tasks/result',
  'tasks/cancel',
  'notifications/initialized',
  'notifications/cancelled',
  'notifications/progress',
  'notifications/roots/list_changed',
  'notifications/tasks/status',
];

/**
 * @param isRemote Roots replace the folders that a server was started with, and a remote caller did not start it.
 * @throws PolicyError with each mistake's line and column.
 */
export function readMapping(prefix: string, yaml: string, isRemote: boolean): Mapping {
  const { root, tools = {}, methods = {} } = readYamlFile(yaml, () => file);
  return {
    prefix,
    root,
    tools: new Map(Object.entries(tools)),
    methods: new Map<string, Treatment>([
      ...HARMLESS.map((method) => [method, 'pass'] as const),
      ['roots/list', isRemote ? 'refuse' : 'judge'],
      ...Object.entries(methods),
    ]),
  };
}
