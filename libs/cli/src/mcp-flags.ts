import {
  childServer,
  loadUrlServer,
  readMapping,
  type Log,
  type Mapping,
  type OpenServer,
} from '@aegis/gateway';
import { PolicyError, resourceNameProblem } from '@aegis/policy';
import type { WaitFlags } from './asking.ts';
import { CliError } from './errors.ts';
import { readText } from './input.ts';
import { wantsJson } from './terminal/output.ts';

export interface Flags extends WaitFlags {
  resource: string;
  config?: string;
  url?: string;
  listen?: { host: string; port: number };
  caller?: string[];
  origin?: string[];
  credential?: string;
  env?: string;
  header?: string;
  /** In seconds. */
  tether?: number;
}

export function usageProblem(command: string[], flags: Flags): string | undefined {
  const { resource, config, url, listen, caller, origin, credential, env, header } = flags;
  const badName = resourceNameProblem(resource);
  if (badName) return `--resource: ${badName}`;
  if (!command[0] === (url === undefined))
    return "give either the server's command after --, or --url";
  if (!listen && (caller ?? origin)) return '--caller and --origin go with --listen';
  if (!listen && (wantsJson || config === '-'))
    return 'stdin and stdout carry MCP, so --json and --config - go with --listen';
  if (credential === undefined) return (env ?? header) && '--env and --header go with --credential';
  if (url === undefined)
    return env && !header ? undefined : 'a command takes its credential in --env VAR';
  if (env) return 'a URL takes its credential in a header, not in --env';
  const { protocol, hostname } = new URL(url);
  const isLocal = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
  return protocol === 'https:' || isLocal
    ? undefined
    : 'a credential leaves this machine only over https';
}

export async function mappingOf({ resource, config, listen }: Flags): Promise<Mapping> {
  try {
    return readMapping(resource, config ? await readText(config) : '', listen !== undefined);
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    throw new CliError('bad_file', `${config ?? ''} has mistakes`, {
      lines: error.message.split('\n'),
    });
  }
}

export async function serverOf(
  command: string[],
  { url, env: variable, header }: Flags,
  secret: string | undefined,
  signal: AbortSignal,
  log: Log,
): Promise<OpenServer> {
  // Node's own complaint would quote the secret.
  if (secret !== undefined && (url === undefined ? /\0/ : /[^ -~]/).test(secret))
    throw new CliError(
      'usage',
      `the secret has a character that no ${url ? 'header' : 'variable'} can hold`,
    );
  if (url === undefined) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('AEGIS_'));
    const env = { ...Object.fromEntries(inherited), ...(variable && { [variable]: secret }) };
    return childServer({ command, env, signal, log });
  }
  const headers: Record<string, string> = {};
  if (secret !== undefined)
    headers[header ?? 'authorization'] = header ? secret : `Bearer ${secret}`;
  return (await loadUrlServer()).urlServer({ url, headers, signal, log });
}
