import { parse } from 'yaml';
import * as z from 'zod';
import { describeProblem } from '@aegis/protocol';
import { MAX_TOOLS, ROLES, rulesSchema, type Role, type Rules } from '@aegis/protocol/deliberation';
import { messageOf, SwarmError } from './errors.ts';

const NO_MODEL =
  'no model is configured. Set AEGIS_MODEL_URL to an OpenAI-compatible server, such as http://localhost:11434/v1 for Ollama, and AEGIS_MODEL to the name of a model on it. For Gemini, Anthropic or a model for each role, see docs/swarm.md';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL/i;

const url = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' });
const variable = z.string().regex(/^[A-Za-z_]\w*$/, "expected an environment variable's name");
const provider = z.enum(['openai-compatible', 'gemini', 'anthropic']);
const model = z
  .strictObject({
    provider,
    url,
    name: z.string().min(1).max(200),
    api_key_env: variable,
    temperature: z.number().min(0).max(2),
  })
  .partial();
const server = z
  .strictObject({
    allow: z.array(z.string().regex(/^[\w.-]{1,64}$/, "expected a tool's name")).min(1),
    command: z.string().min(1).optional(),
    args: z.array(z.string()).default([]),
    env: z.record(variable, z.string()).default({}),
    url: url.optional(),
    token_env: variable.optional(),
  })
  .refine((entry) => !entry.command !== !entry.url, 'give either a command or a url');
const file = z.strictObject({
  model: model.default({}),
  roles: z.partialRecord(z.enum(ROLES), model).default({}),
  limits: rulesSchema
    .omit({ context: true })
    .extend({
      // Beyond these, Node's fetch and the MCP client give up by themselves.
      stage_seconds: z.number().positive().max(300).default(180),
      tool_seconds: z.number().positive().max(60).default(20),
      reply_tokens: z.int().min(1).default(4096),
      concurrent_cases: z.int().min(1).max(256).default(4),
      queued_releases: z.int().min(0).max(4096).default(64),
    })
    .prefault({}),
  servers: z
    .record(z.string().regex(/^[\w-]{1,64}$/), server)
    .refine(
      (servers) => Object.values(servers).flatMap(({ allow }) => allow).length <= MAX_TOOLS,
      `allow at most ${MAX_TOOLS} tools in all`,
    )
    .default({}),
});

type Environment = Record<string, string | undefined>;
type ModelEntry = z.infer<typeof model>;
export type ServerSettings = z.infer<typeof server> & { name: string; token?: string };

export interface ModelSettings {
  provider: z.infer<typeof provider>;
  url: string;
  name: string;
  apiKey?: string;
  temperature?: number;
}

/** Holds secrets. Only `rules` belongs in a record. */
export interface Settings {
  models: Record<Role, ModelSettings>;
  rules: Rules;
  servers: ServerSettings[];
  stageTimeoutMs: number;
  toolTimeoutMs: number;
  replyTokens: number;
  concurrentCases: number;
  queuedReleases: number;
}

/** Settings from the environment and the text of a settings file, which takes precedence. */
export function readSettings(env: Environment, yaml = ''): Settings {
  const { model: shared, roles, limits, servers } = checked(file, parseYaml(yaml));
  const { stage_seconds, tool_seconds, reply_tokens, concurrent_cases, queued_releases, ...rules } =
    limits;
  const base = override(modelInEnvironment(env), shared);
  const models = ROLES.map((role) => [role, complete(role, override(base, roles[role]), env)]);
  return {
    models: Object.fromEntries(models) as Settings['models'],
    rules: { ...rules, context: Object.keys(servers).length > 0 },
    servers: Object.entries(servers).map(([name, entry]) => ({
      ...entry,
      name,
      token: secretIn(env, entry.token_env),
    })),
    stageTimeoutMs: stage_seconds * 1000,
    toolTimeoutMs: tool_seconds * 1000,
    replyTokens: reply_tokens,
    concurrentCases: concurrent_cases,
    queuedReleases: queued_releases,
  };
}

/** What must never reach a record, whoever repeats it. */
export function secretsIn({ models, servers }: Settings): string[] {
  const keys = Object.values(models).map(({ apiKey }) => apiKey);
  const given = servers.flatMap(({ token, env }) => [
    token,
    ...Object.entries(env).flatMap(([name, value]) => (SECRET_NAME.test(name) ? value : [])),
  ]);
  return [...keys, ...given].filter((secret) => secret !== undefined);
}

function parseYaml(yaml: string): unknown {
  try {
    return parse(yaml) ?? {};
  } catch (error) {
    throw new SwarmError('invalid_settings', messageOf(error).replace(/:?\n[^]*/, ''));
  }
}

function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.error) throw new SwarmError('invalid_settings', describeProblem(result.error));
  return result.data;
}

function modelInEnvironment(env: Environment): ModelEntry {
  const variables = z.object({
    AEGIS_MODEL_URL: model.shape.url,
    AEGIS_MODEL: model.shape.name,
    AEGIS_MODEL_PROVIDER: model.shape.provider,
  });
  const set = checked(variables, Object.fromEntries(Object.entries(env).filter(([, is]) => is)));
  return {
    url: set.AEGIS_MODEL_URL,
    name: set.AEGIS_MODEL,
    provider: set.AEGIS_MODEL_PROVIDER,
    api_key_env: env.AEGIS_MODEL_API_KEY ? 'AEGIS_MODEL_API_KEY' : undefined,
  };
}

/** An entry with an address of its own inherits nothing, so one server never gets another's key. */
function override(base: ModelEntry, entry: ModelEntry = {}): ModelEntry {
  return entry.url ? entry : { ...base, ...entry };
}

function complete(role: Role, entry: ModelEntry, env: Environment): ModelSettings {
  const { provider = 'openai-compatible', url, name, api_key_env, temperature } = entry;
  if (!url && !name) throw new SwarmError('no_model', NO_MODEL);
  if (!url || !name) {
    const lacking = url ? 'name (AEGIS_MODEL)' : 'url (AEGIS_MODEL_URL)';
    throw new SwarmError('invalid_settings', `the model for ${role} has no ${lacking}`);
  }
  if (provider !== 'openai-compatible' && !api_key_env) {
    const where = 'api_key_env (AEGIS_MODEL_API_KEY)';
    throw new SwarmError('invalid_settings', `the ${provider} model for ${role} has no ${where}`);
  }
  return { provider, url, name, temperature, apiKey: secretIn(env, api_key_env) };
}

function secretIn(env: Environment, name: string | undefined): string | undefined {
  if (name === undefined) return undefined;
  const value = Object.hasOwn(env, name) ? env[name]?.trim() : undefined;
  if (value) return value;
  throw new SwarmError('invalid_settings', `the environment variable ${name} is not set`);
}
