import { readDocument } from '@aegis/verifier';
import { describeResult, openReport } from '@aegis/verifier/export';
import { CliError } from '../errors.ts';
import { formatTime } from '../terminal/units.ts';
import { reportFacts } from '../views/audit.ts';
import { refuseCheckpointDemands, type Verifier } from './verifier.ts';

export const verifyReportFile: Verifier = async (source, demands) => {
  refuseCheckpointDemands(demands, 'a report');
  if (!('publicKey' in demands.anchor)) {
    throw new CliError('usage', 'a report is signed by its auditor, and not by the cell', {
      hint: "Use --public-key with the auditor's key, obtained apart from the report.",
    });
  }
  const { publicKey } = demands.anchor;
  const report = openReport(await readDocument(source), publicKey);
  const { result, cell, trust_fingerprint, audited_at, coverage, violations } = report;
  return {
    events: 1,
    fields: {
      result,
      cell,
      trust_fingerprint,
      audited_at,
      coverage,
      violations: violations.count,
      public_key: publicKey,
    },
    summary: 'an audit report signed by the given key',
    facts: [
      ['it says', describeResult(report)],
      ...reportFacts(report),
      ['audited', formatTime(audited_at)],
    ],
    remarks: [
      '',
      'This shows what the auditor said. To check that it is true, audit the export yourself.',
    ],
    checked: [`The report's signature, under the key ${publicKey}.`],
    notChecked: ['Whether the audit was carried out as the report says.'],
  };
};
