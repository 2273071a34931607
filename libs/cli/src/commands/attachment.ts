import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { checkWritable, writeOutput } from '../files.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';

export async function attachment(
  context: Context,
  hash: string,
  { output }: { output: string },
): Promise<Result> {
  checkWritable(output);
  const content = await withClient(context, (client) => client.attachment(hash));
  writeOutput(output, content);
  return {
    json: { hash, file: output, bytes: content.length },
    text: [[styled('green', '✓ '), `Saved ${countOf(content.length, 'byte')} to ${output}`]],
  };
}
