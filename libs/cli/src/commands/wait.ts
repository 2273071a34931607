import { announcingWait, deliver, type WaitFlags } from '../asking.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { checkWritable } from '../files.ts';
import type { Result } from '../terminal/output.ts';
import { subjectLine } from '../views/request.ts';

interface Flags extends WaitFlags {
  permit?: string;
  showCredential?: true;
}

export async function wait(context: Context, id: string, flags: Flags): Promise<Result> {
  const { wait: seconds = Infinity, permit, showCredential = false } = flags;
  if (permit) checkWritable(permit);
  const release = await withClient(context, async (client) => {
    const { agent } = await client.show(id);
    if (showCredential && agent !== client.agent) {
      throw new CliError('forbidden', `only ${agent}, who asked, gets this release's credential`);
    }
    return announcingWait(
      client.wait(id, { waitMs: seconds * 1000 }),
      `Waiting. To see for what: ${context.suggest(`show ${id}`)}`,
    );
  });
  return deliver(context, release, subjectLine(release.request), {
    permitFile: permit,
    wantsCredential: showCredential && release.request.credential !== undefined,
  });
}
