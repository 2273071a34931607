// The library of the `aegis-verify` package.
import { Source } from '@aegis/verifier';
import { readDemands, type DemandFlags } from './verifiers/demands.ts';
import { judge, reportOf, type Report } from './verifiers/verdict.ts';

export type { DemandFlags as VerifyOptions, Report };

/**
 * What `aegis verify --json` prints. Evidence that fails gives `valid: false`. It throws where there can be
 * no verdict: a file that cannot be read, an unknown format, or options that do not suit the format.
 */
export async function verifyFile(path: string, options: DemandFlags): Promise<Report> {
  const demands = await readDemands(options);
  const source = Source.open(path);
  try {
    return reportOf(await judge(source, demands));
  } finally {
    source.close();
  }
}
