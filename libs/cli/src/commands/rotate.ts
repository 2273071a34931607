import { cellPaths } from '@aegis/cell';
import { WRITERS } from '@aegis/protocol';
import { askFor, type WaitFlags } from '../asking.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { finishRotations, noteRotation, trustChangedLines } from '../rotations.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { exitCodeOf, nextSteps, outcomeLines, releaseJson } from '../views/outcome.ts';

export function rotate(context: Context, name: string, flags: WaitFlags): Promise<Result> {
  const service = WRITERS.find((known) => known === name);
  if (!service) throw new CliError('usage', `"${name}" is not one of ${WRITERS.join(', ')}`);
  const { trustFile } = cellPaths(context.dir);
  return withClient(context, async (client) => {
    // An earlier one first, so that its sealing key cannot follow this one's into the file.
    const wasUpdated = await finishRotations(context, context.identity);
    const { key, sealingKey, ...asked } = await client.controls.rotate(service);
    // Before any wait, which may be interrupted.
    noteRotation(context, asked.id, service === 'custody' ? sealingKey : undefined);
    const release =
      asked.outcome === 'pending' && flags.wait
        ? await askFor(context, flags, (options) => client.wait(asked.id, options))
        : asked;
    const updated = (await finishRotations(context, context.identity)) || wasUpdated;
    return {
      json: {
        ...releaseJson(release),
        service,
        key,
        trust_file: trustFile,
        trust_updated: updated,
      },
      text: [
        ...outcomeLines(release, styled('bold', `rotate the key of ${service}`), [
          ['new key', key],
        ]),
        ...(updated ? ['', ...trustChangedLines(context)] : []),
        ...nextSteps(context, release),
        ...(release.outcome === 'pending'
          ? ['', `Once it is approved, bring ${trustFile} up to date: ${context.suggest('status')}`]
          : []),
      ],
      exitCode: exitCodeOf(release),
    };
  });
}
