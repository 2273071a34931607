import { basename } from 'node:path';
import type { JsonObject } from '@aegis/evidence';
import { BOUNDS } from '@aegis/protocol';
import { UnavailableError, type Attachments, type ReleaseOptions } from '@aegis/sdk';
import { ask, deliver, type WaitFlags } from '../asking.ts';
import { withClient } from '../connection.ts';
import { shellWord, type Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { checkWritable } from '../files.ts';
import { readBytes, readJsonFlag, STDIN } from '../input.ts';
import { checkResource } from '../scope.ts';
import type { Result } from '../terminal/output.ts';
import { subjectLine } from '../views/request.ts';

export interface ReleaseFlags extends WaitFlags {
  params?: string;
  set?: string;
  delete?: true;
  ifRevision?: number;
  key?: string;
  permit?: string;
  credential?: string;
  attach?: string[];
}

export async function release(
  context: Context,
  action: string,
  resource: string,
  flags: ReleaseFlags,
): Promise<Result> {
  const options = await releaseOptions(action, resource, flags);
  if (flags.permit) checkWritable(flags.permit);
  const result = await withClient(context, (client) => ask(context, client, options, flags)).catch(
    explainRetry,
  );
  return deliver(context, result, subjectLine(options), {
    permitFile: flags.permit,
    wantsCredential: flags.credential !== undefined,
  });
}

export async function releaseOptions(
  action: string,
  resource: string,
  flags: ReleaseFlags,
): Promise<ReleaseOptions> {
  const { params, set, attach = [] } = flags;
  checkResource(resource);
  const stdinUses = [params === `@${STDIN}`, set === `@${STDIN}`, attach.includes(STDIN)];
  if (stdinUses.filter(Boolean).length > 1) {
    throw new CliError('usage', 'only one flag can read stdin');
  }
  return {
    action,
    resource,
    params: params === undefined ? undefined : await readParams(params),
    set: set === undefined ? undefined : await readJsonFlag('--set', set),
    changes: flags.delete && [{ delete: resource }],
    ifRevision: flags.ifRevision,
    credential: flags.credential,
    attachments: flags.attach && (await readAttachments(attach)),
    idempotencyKey: flags.key,
  };
}

async function readParams(value: string): Promise<JsonObject> {
  const params = await readJsonFlag('--params', value);
  if (typeof params === 'object' && params !== null && !Array.isArray(params)) return params;
  throw new CliError('usage', `--params must be a JSON object, such as '{"amount":40}'`);
}

export async function readAttachments(files: string[]): Promise<Attachments> {
  if (files.length > BOUNDS.attachmentsPerRequest) {
    const message = `a request has at most ${BOUNDS.attachmentsPerRequest} attachments`;
    throw new CliError('too_large', message, { hint: 'Put them in one archive, and attach that.' });
  }
  const contents = new Map<string, Uint8Array>();
  for (const file of files) {
    const name = basename(file);
    if (contents.has(name)) {
      throw new CliError('usage', `two attachments are named ${name}`, { hint: 'Rename one.' });
    }
    contents.set(name, await readBytes(file, BOUNDS.attachmentBytes));
  }
  return Object.fromEntries(contents);
}

export function explainRetry(error: unknown): never {
  if (!(error instanceof UnavailableError) || error.idempotencyKey === undefined) throw error;
  const { code, message, idempotencyKey } = error;
  throw new CliError(code, message, {
    lines: [
      `The release may have been recorded. So that it happens once, retry with --key ${shellWord(idempotencyKey)}`,
    ],
    fields: { idempotency_key: idempotencyKey },
  });
}
