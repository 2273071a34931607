import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  decodeUtf8,
  parseStrictJson,
  parseTrust,
  privateKeyFromPem,
  type SigningKey,
  type Trust,
} from '@aegis/evidence';
import { AegisError } from './errors.ts';

export interface Profile {
  /** Capture's HTTP address. */
  url: string;
  /** Where stops go straight to the services that enforce them. Without these they go through capture. */
  stopUrls?: { signer: string; custody: string } | undefined;
  trust: Trust;
  agent: string;
  key: SigningKey;
}

/** Reads `connection.json`, `trust.json` and `keys/AGENT.key` from a folder such as `.aegis`. */
export async function readProfile(dir: string, agent: string): Promise<Profile> {
  const noCell = `there is no cell in ${dir}; start one with \`aegis up\``;
  const { url, stopUrls } = await read(join(dir, 'connection.json'), noCell, parseConnection);
  const trust = await read(join(dir, 'trust.json'), noCell, (text) =>
    parseTrust(parseStrictJson(text)),
  );
  const keyFile = join(dir, 'keys', `${agent}.key`);
  const key = await read(
    keyFile,
    `unknown agent ${agent}: there is no key at ${keyFile}`,
    privateKeyFromPem,
  );
  return { url, stopUrls, trust, agent, key };
}

async function read<T>(file: string, whenMissing: string, parse: (text: string) => T): Promise<T> {
  try {
    return parse(decodeUtf8(await readFile(file)));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw new AegisError(
      'invalid_settings',
      code === 'ENOENT' ? whenMissing : `${file}: ${message}`,
      { cause },
    );
  }
}

function parseConnection(text: string): Pick<Profile, 'url' | 'stopUrls'> {
  const { url, stop_urls } = (parseStrictJson(text) ?? {}) as {
    url?: unknown;
    stop_urls?: Record<string, unknown> | null;
  };
  if (typeof url !== 'string') throw new Error('expected {"url": "http://…"}');
  if (stop_urls === undefined) return { url };
  const { signer, custody } = stop_urls ?? {};
  if (typeof signer === 'string' && typeof custody === 'string')
    return { url, stopUrls: { signer, custody } };
  throw new Error('expected stop_urls to be {"signer": "http://…", "custody": "http://…"}');
}
