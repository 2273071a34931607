import { parseDuration } from '@aegis/policy';
import {
  BOUNDS,
  configResource,
  credentialDocument,
  type CredentialDocument,
} from '@aegis/protocol';
import type { WaitFlags } from '../asking.ts';
import { checkName, configure, readEntry, readSection, unchanged } from '../configuring.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { readConfidential, readText } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { headings, table } from '../terminal/text.ts';
import { formatDuration } from '../terminal/units.ts';
import { NO_RECALL } from '../views/leases.ts';

/** A secret is one kind of credential. */
type Noun = 'secret' | 'credential';

interface Flags extends WaitFlags {
  ttl?: string;
  file?: string;
}

const DEFAULT_TTL_MS = 300_000;

export function putSecret(context: Context, name: string, flags: Flags): Promise<Result> {
  checkName(name);
  const ttlMs = parseTtl(flags.ttl);
  return withClient(context, async (client) => {
    const entry = await readEntry<CredentialDocument>(client, configResource('credentials', name));
    if (entry.document?.backend === 'token') throw nameTaken(context, name, entry.document);
    const version = await client.stageSecret(name, await readSecret(name, flags.file));
    const ttl_ms = ttlMs ?? entry.document?.ttl_ms ?? DEFAULT_TTL_MS;
    return configure(context, client, entry, {
      title: `${entry.document ? 'replace' : 'store'} the secret ${name}`,
      document: { backend: 'secret', version, ttl_ms },
      wait: flags.wait,
      facts: [['leases last', formatDuration(ttl_ms)]],
      afterwards: entry.document ? NO_RECALL : [howToAllow(name), ...NO_RECALL],
    });
  });
}

export function addToken(context: Context, name: string, { ttl, wait }: Flags): Promise<Result> {
  checkName(name);
  const ttl_ms = parseTtl(ttl) ?? DEFAULT_TTL_MS;
  return withClient(context, async (client) => {
    const entry = await readEntry<CredentialDocument>(client, configResource('credentials', name));
    if (entry.document?.backend === 'token' && entry.document.ttl_ms === ttl_ms) {
      return unchanged(entry, `The token credential ${name} exists already`);
    }
    if (entry.document) throw nameTaken(context, name, entry.document);
    return configure(context, client, entry, {
      title: `add the token credential ${name}`,
      document: { backend: 'token', ttl_ms },
      wait,
      facts: [['leases last', formatDuration(ttl_ms)]],
      afterwards: [howToAllow(name)],
    });
  });
}

export async function list(noun: Noun, context: Context): Promise<Result> {
  const all = await withClient(context, (client) =>
    readSection<CredentialDocument>(client, 'credentials'),
  );
  const credentials = all.filter((credential) => isA(noun, credential));
  const rows = credentials.map(({ name, backend, ttl_ms }) => [
    name,
    backend,
    formatDuration(ttl_ms),
  ]);
  return {
    json: credentials,
    text:
      rows.length > 0
        ? table([headings('NAME', 'KIND', 'LEASES LAST'), ...rows])
        : [`There is no ${noun} that ${context.identity} may see.`],
  };
}

export function remove(
  noun: Noun,
  context: Context,
  name: string,
  { wait }: Flags,
): Promise<Result> {
  checkName(name);
  return withClient(context, async (client) => {
    const entry = await readEntry<CredentialDocument>(client, configResource('credentials', name));
    if (!entry.document || !isA(noun, entry.document)) {
      throw new CliError('not_found', `${context.identity} sees no ${noun} named ${name}`, {
        hint: `See the names: ${context.suggest('credential list')}`,
      });
    }
    return configure(context, client, entry, {
      title: `remove the ${noun} ${name}`,
      document: undefined,
      wait,
      afterwards: isA('secret', entry.document) ? NO_RECALL : undefined,
    });
  });
}

async function readSecret(name: string, file: string | undefined): Promise<string> {
  const value = await (file
    ? readText(file, BOUNDS.secretBytes)
    : readConfidential(`Value of ${name}`));
  if (value !== '') return value;
  throw new CliError('usage', 'the secret is empty', {
    hint: 'Pipe the value in, type it at the prompt, or name a file with --file.',
  });
}

function parseTtl(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const ttl_ms = parseDuration(text);
  if (credentialDocument.safeParse({ backend: 'token', ttl_ms }).success) return ttl_ms;
  throw new CliError(
    'usage',
    `--ttl must be a duration from 1s to ${formatDuration(BOUNDS.leaseMs)}, such as 90s, 5m or 1h30m`,
  );
}

function isA(noun: Noun, { backend }: CredentialDocument): boolean {
  return noun === 'credential' || backend === noun;
}

function howToAllow(name: string): string {
  return `Releases can lease it once a rule of the policy lists ${name} under "credentials".`;
}

function nameTaken(
  { suggest }: Context,
  name: string,
  { backend, ttl_ms }: CredentialDocument,
): CliError {
  return new CliError(
    'conflict',
    `${name} exists already, as a ${backend} whose leases last ${formatDuration(ttl_ms)}`,
    { hint: `Choose another name, or remove it first: ${suggest(`credential remove ${name}`)}` },
  );
}
