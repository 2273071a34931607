import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { saveFile } from '@aegis/ledger/files';
import { CellError } from './error.ts';

export const CLICKHOUSE_VARIABLE = 'AEGIS_CLICKHOUSE_URL';
const URL_FILE = 'clickhouse.url';
const EMBEDDED_DIR = 'clickhouse';

/** Where history keeps its tables for this start. A server's URL holds a password, so it has a file to itself. */
export function placeHistory(serviceDir: string): { dir: string } | { url_file: string } {
  const url = process.env[CLICKHOUSE_VARIABLE]?.trim();
  if (!url) {
    rmSync(join(serviceDir, URL_FILE), { force: true });
    return { dir: EMBEDDED_DIR };
  }
  if (!isServerUrl(url)) {
    throw new CellError(
      'start_failed',
      `${CLICKHOUSE_VARIABLE} must have the form http[s]://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? # % in the password percent-encoded.`,
    );
  }
  saveFile(join(serviceDir, URL_FILE), url);
  return { url_file: URL_FILE };
}

function isServerUrl(text: string): boolean {
  try {
    const { protocol, username, password, pathname, search, hash } = new URL(text);
    decodeURIComponent(username + password);
    return /^https?:$/.test(protocol) && /^\/[\w-]*$/.test(pathname) && search + hash === '';
  } catch {
    return false;
  }
}
