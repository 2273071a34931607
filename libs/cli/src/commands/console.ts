import { parseDuration } from '@aegis/policy';
import { BOUNDS } from '@aegis/protocol';
import { readProfile } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { toCliError } from '../failure.ts';
import { wantsJson, type Result } from '../terminal/output.ts';
import { headings, styled, table, type Line } from '../terminal/text.ts';
import { countOf, formatDuration, formatFromNow } from '../terminal/units.ts';

export function consoleLink(
  context: Context,
  flags: { ttl?: string; url?: string },
): Promise<Result> {
  const ttlMs = flags.ttl === undefined ? undefined : signInMs(flags.ttl);
  return withClient(context, async (client) => {
    const url = flags.url ?? (await readProfile(context.dir, context.identity)).url;
    const { link, expires_at } = await client.signIns.invite(url, ttlMs);
    const lifetime = formatDuration(BOUNDS.signInLinkMs);
    const warning =
      'Browsers sign only over HTTPS or on localhost, so this address will not work. Put a TLS proxy before the cell, and name it with --url.';
    return {
      json: { sign_in_url: link, sign_in_expires_at: expires_at },
      text: [
        `To sign in to the console as ${context.identity}, open this link. It works once, within ${lifetime}:`,
        `  ${link}`,
        ...(isSecure(url) ? [] : [styled('yellow', warning)]),
      ],
    };
  });
}

/**
 * For a command that starts the cell, which has started whether or not this user holds an operator's key.
 * A script's output tends to be kept, so with `--json` no link is made.
 */
export async function linkLines(context: Context): Promise<Line[]> {
  if (wantsJson) return [];
  const { text } = await consoleLink(context, {}).catch((error: unknown) => ({
    text: [
      `There is no sign-in link for ${context.identity}: ${toCliError(error).message}`,
      `To get one for an operator: ${context.suggest('console --as NAME')}`,
    ],
  }));
  return text;
}

export async function signIns(context: Context): Promise<Result> {
  const all = await withClient(context, (client) => client.signIns.list());
  const rows = all.map(({ operator, opened_at, expires_at, key }) => [
    operator,
    formatFromNow(opened_at),
    formatFromNow(expires_at),
    key,
  ]);
  return {
    json: all,
    text:
      rows.length > 0
        ? table([headings('OPERATOR', 'SINCE', 'ENDS', 'KEY'), ...rows])
        : ['No browser is signed in.'],
  };
}

export async function signOut(context: Context): Promise<Result> {
  const ended = await withClient(context, (client) => client.signIns.end());
  return {
    json: { ended },
    text: [`Ended ${countOf(ended, 'sign-in')} of ${context.identity}, counting unused links.`],
  };
}

function signInMs(typed: string): number {
  const ttlMs = parseDuration(typed);
  if (ttlMs !== undefined && ttlMs >= 1000 && ttlMs <= BOUNDS.signInMs) return ttlMs;
  throw new CliError(
    'usage',
    `--ttl takes a duration from 1s to ${formatDuration(BOUNDS.signInMs)}, such as 8h`,
  );
}

function isSecure(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'https:' || /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/.test(hostname);
}
