import { cellPaths } from '@aegis/cell';
import { parseTrust } from '@aegis/evidence';
import { saveJson } from '@aegis/ledger/files';
import { WRITERS } from '@aegis/protocol';
import type { AegisClient } from '@aegis/sdk';
import { askFor, type WaitFlags } from '../asking.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { exitCodeOf, nextSteps, outcomeLines, releaseJson } from '../views/outcome.ts';

export function rotate(context: Context, name: string, flags: WaitFlags): Promise<Result> {
  const service = WRITERS.find((known) => known === name);
  if (!service) throw new CliError('usage', `"${name}" is not one of ${WRITERS.join(', ')}`);
  const { trustFile } = cellPaths(context.dir);
  return withClient(context, async (client) => {
    const { key, sealingKey, ...release } = await askFor(context, flags, (options) =>
      client.controls.rotate(service, options),
    );
    const updated =
      release.outcome === 'permitted' &&
      (await updateTrust(client, trustFile, service === 'custody' ? sealingKey : undefined));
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
        ...(updated ? ['', `${trustFile} has changed. Give a copy to all who hold one.`] : []),
        ...nextSteps(context, release),
        ...(release.outcome === 'pending'
          ? ['', `Only a rotation that is waited for, with --wait, updates ${trustFile}.`]
          : []),
      ],
      exitCode: exitCodeOf(release),
    };
  });
}

/** Whether the file had to change. */
async function updateTrust(
  { trust, controls }: AegisClient,
  file: string,
  sealingKey = trust.custody_sealing_key,
): Promise<boolean> {
  const { lineage } = await controls.list();
  const isLonger = lineage.length > trust.lineage.length;
  if (!isLonger && sealingKey === trust.custody_sealing_key) return false;
  // Parsing checks each handover against the keys before it, so capture's word is not taken.
  saveJson(
    file,
    parseTrust({
      ...trust,
      lineage: isLonger ? lineage : trust.lineage,
      custody_sealing_key: sealingKey,
    }),
  );
  return true;
}
