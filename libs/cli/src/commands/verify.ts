import { DraftFile, Source } from '@aegis/verifier';
import type { Context } from '../context.ts';
import { EXIT } from '../errors.ts';
import { refuseToReplace } from '../files.ts';
import type { Result } from '../terminal/output.ts';
import { Progress } from '../terminal/progress.ts';
import { facts, indent, styled, type Line } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';
import { readDemands, type DemandFlags } from '../verifiers/demands.ts';
import { receiptOf } from '../verifiers/receipt.ts';
import { judge, reportOf, type Verdict } from '../verifiers/verdict.ts';

interface Flags extends DemandFlags {
  receipt?: string;
}

export async function verify(_context: Context, file: string, flags: Flags): Promise<Result> {
  const demands = await readDemands(flags);
  const { receipt, trust, publicKey, checkpoint, witness = [] } = flags;
  if (receipt !== undefined) {
    refuseToReplace(receipt, [file, trust, publicKey, checkpoint, ...witness]);
    // Fails now if it would fail after a long run.
    new DraftFile(receipt).discard();
  }
  const progress = new Progress('verifying');
  const source = Source.open(file, { hashed: receipt !== undefined, onProgress: progress.update });
  try {
    const verdict = await judge(source, demands);
    const report = reportOf(verdict);
    if (receipt !== undefined) saveReceipt(receipt, await receiptOf(source, demands, report));
    return {
      json: report,
      text: [
        ...describe(source.name, verdict),
        ...(receipt ? ['', `The receipt is in ${receipt}.`] : []),
      ],
      exitCode: report.valid ? EXIT.done : EXIT.denied,
    };
  } finally {
    source.close();
    progress.end();
  }
}

function saveReceipt(path: string, receipt: object): void {
  const file = new DraftFile(path);
  file.write(`${JSON.stringify(receipt, null, 2)}\n`);
  file.commit();
}

function describe(name: string, verdict: Verdict): Line[] {
  if ('verified' in verdict) {
    const { summary, events, remarks } = verdict.verified;
    return [
      [styled('green', '✓ valid'), `  ${summary}; ${countOf(events, 'event')} checked`],
      ...indent(facts(verdict.verified.facts)),
      ...remarks,
    ];
  }
  const { check, seqNumber, message } = verdict.fault;
  const place = seqNumber === undefined ? '' : ` at event ${seqNumber}`;
  return [
    [
      styled('red', '✗ invalid'),
      `  ${name} fails the ${check} check${place}; 0 events vouched for`,
    ],
    ...indent([message]),
    '',
    'Do not rely on it. It is damaged, altered or empty, or the keys that you gave are not its signers.',
  ];
}
