import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { parseStrictJson } from '@aegis/evidence';
import { bookmarkSchema, isWebUrl, Notifier, type Bookmark } from '@aegis/gateway';
import { saveJson } from '@aegis/ledger/files';
import { readProfile } from '@aegis/sdk';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { readParsed, readText } from '../input.ts';
import { stopSignal } from '../stop-signal.ts';
import { printProgress, type Result } from '../terminal/output.ts';

const URL_FORM = 'an http or https URL, with no user or password';

interface Flags {
  webhookFile?: string;
  publicUrl?: string;
  bookmark?: string;
  health?: { host: string; port: number };
}

export async function notify(context: Context, flags: Flags): Promise<Result> {
  const { webhookFile, health, bookmark: file = join(context.dir, 'notifier.json') } = flags;
  const { AEGIS_WEBHOOK_URL = '', AEGIS_PUBLIC_URL } = process.env;
  const webhookUrl = (webhookFile ? await readText(webhookFile) : AEGIS_WEBHOOK_URL).trim();
  if (!isWebUrl(webhookUrl))
    throw new CliError('usage', `${webhookFile ?? 'AEGIS_WEBHOOK_URL'} must hold ${URL_FORM}`);
  const publicUrl = (flags.publicUrl ?? AEGIS_PUBLIC_URL)?.trim();
  if (publicUrl && !isWebUrl(publicUrl))
    throw new CliError('usage', `the public URL must be ${URL_FORM}`);
  const signal = stopSignal();

  await withClient(context, async (client) => {
    const notifier = new Notifier({
      client,
      webhookUrl,
      consoleUrl: publicUrl || (await readProfile(context.dir, context.identity)).url,
      bookmark: await readBookmark(file),
      save: (bookmark) => saveJson(file, bookmark),
      log: printProgress,
    });
    // Well whatever the webhook does, so that a dead one never makes the cell look unwell.
    const server = createServer((_, response) => response.end('{"ready":true}')).unref();
    if (health) await once(server.listen(health.port, health.host), 'listening');
    printProgress('Announcing to the webhook.');
    await notifier.run(signal);
  });
  return { json: { stopped: true }, text: [] };
}

async function readBookmark(file: string): Promise<Bookmark | undefined> {
  if (!existsSync(file)) return undefined;
  const { data } = bookmarkSchema.safeParse(await readParsed(file, parseStrictJson, Infinity));
  if (data) return data;
  throw new CliError('bad_file', `${file} is not a notifier's bookmark`, {
    hint: 'Name another with --bookmark, or delete it to start from now.',
  });
}
