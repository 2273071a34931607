import { audit, auditLedger, reportPage, type AuditOptions } from '@aegis/audit';
import { cellPaths } from '@aegis/cell';
import {
  EvidenceError,
  privateKeyFromPem,
  sha256,
  type SigningKey,
  type Trust,
} from '@aegis/evidence';
import { DraftFile, readFormat, Source } from '@aegis/verifier';
import {
  EXPORT_FORMAT,
  readValues,
  reportText,
  signReport,
  type AuditReport,
} from '@aegis/verifier/export';
import { readBundle, readPrevious, readProcedures } from '../audit-inputs.ts';
import { explained, withLedger } from '../auditing.ts';
import type { Context } from '../context.ts';
import { CliError, EXIT } from '../errors.ts';
import { refuseToReplace } from '../files.ts';
import { readParsed } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { Progress } from '../terminal/progress.ts';
import { readDemands, type DemandFlags } from '../verifiers/demands.ts';
import { heldOf } from '../verifiers/export.ts';
import { requireTrust } from '../verifiers/verifier.ts';
import { auditLines } from '../views/audit.ts';

interface Flags extends Pick<DemandFlags, 'trust' | 'checkpoint' | 'witness'> {
  bundle?: string;
  procedures?: string;
  previous?: string;
  previousKey?: string;
  key?: string;
  output?: string;
}

export async function auditCommand(
  context: Context,
  file: string | undefined,
  flags: Flags,
): Promise<Result> {
  const key = flags.key === undefined ? undefined : await readParsed(flags.key, privateKeyFromPem);
  const sources = { ...flags, trust: flags.trust ?? cellPaths(context.dir).trustFile };
  const outputs = outputsOf(file, sources);
  if (file !== undefined && flags.trust === undefined) {
    throw new CliError('usage', 'say whose signatures to trust, with --trust', {
      hint: "Give the cell's trust.json, obtained apart from the export.",
    });
  }
  const local = {
    previous: await readPrevious(flags, key),
    procedures: await readProcedures(flags.procedures),
  };
  const prepare = async (): Promise<[Trust, AuditOptions]> => {
    const demands = await readDemands(sources);
    const trust = requireTrust(demands, 'an export');
    const bundle = flags.bundle === undefined ? undefined : await readBundle(flags.bundle, trust);
    return [trust, { ...local, bundle, held: heldOf(demands) }];
  };
  const report = await (file === undefined
    ? auditCell(context, prepare)
    : auditFile(file, ...(await prepare())));
  const saved = key && outputs && save(report, key, outputs);
  return {
    json: { ...report, saved },
    text: [
      ...auditLines(report),
      ...(saved
        ? [
            '',
            `The signed report is in ${saved.report}, and a page to read in ${saved.page}.`,
            `Its SHA-256, to file a finding against: ${saved.sha256}`,
          ]
        : []),
    ],
    exitCode: report.result === 'clean' ? EXIT.done : EXIT.denied,
  };
}

async function auditFile(file: string, trust: Trust, options: AuditOptions): Promise<AuditReport> {
  const progress = new Progress('auditing');
  const source = Source.open(file, { onProgress: progress.update });
  try {
    const format = await readFormat(source).catch((error: unknown) => {
      throw error instanceof EvidenceError
        ? new CliError('bad_file', `${source.name}: ${error.message}`)
        : error;
    });
    if (format !== EXPORT_FORMAT)
      throw new CliError('unknown_format', `${source.name} is not an export of the ledger`, {
        hint: 'Make one with: aegis export -o FILE. Other evidence is checked with aegis verify.',
      });
    return await audit(trust, readValues(source), options);
  } catch (error) {
    throw explained(error);
  } finally {
    source.close();
    progress.end();
  }
}

function auditCell(
  context: Context,
  prepare: () => Promise<[Trust, AuditOptions]>,
): Promise<AuditReport> {
  const progress = new Progress('auditing', 'messages');
  return withLedger(context, async (_, read) => {
    const [trust, options] = await prepare();
    return auditLedger(trust, read, { ...options, onProgress: progress.update });
  }).finally(() => progress.end());
}

/** Fails now if saving would fail after a long run. */
function outputsOf(
  file: string | undefined,
  { output, witness = [], ...inputs }: Flags,
): { report: string; page: string } | undefined {
  if (output === undefined) {
    if (inputs.key === undefined || inputs.previous !== undefined) return undefined;
    throw new CliError('usage', '--key signs a report: name its files with -o');
  }
  if (inputs.key === undefined)
    throw new CliError('usage', 'a report is signed: give your key with --key', {
      hint: 'Make one with: aegis keygen -o auditor',
    });
  const prefix = output.replace(/\.(?:json|html)$/i, '');
  const outputs = { report: `${prefix}.json`, page: `${prefix}.html` };
  for (const path of Object.values(outputs)) {
    refuseToReplace(path, [file, ...witness, ...Object.values(inputs)]);
    new DraftFile(path).discard();
  }
  return outputs;
}

function save(
  report: AuditReport,
  key: SigningKey,
  paths: { report: string; page: string },
): { report: string; page: string; sha256: string } {
  const text = reportText(signReport(report, key));
  const provenance = { sha256: sha256(text), publicKey: key.publicKey };
  for (const [path, content] of [
    [paths.report, text],
    [paths.page, reportPage(report, provenance)],
  ] as const) {
    const file = new DraftFile(path);
    file.write(content);
    file.commit();
  }
  return { ...paths, sha256: provenance.sha256 };
}
