import { readCases, runCases, type CaseResult } from '@aegis/audit/simulate';
import { cellPaths } from '@aegis/cell';
import { compilePolicy } from '@aegis/policy';
import type { Context } from '../context.ts';
import { EXIT } from '../errors.ts';
import { nameOf, readText } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { indent, styled, type Line } from '../terminal/text.ts';
import { countOf } from '../terminal/units.ts';
import { withMistakesNamed } from '../yaml-mistakes.ts';
import { readPolicy } from './policy.ts';

export async function test(
  { dir }: Context,
  file: string,
  { policy = cellPaths(dir).policyFile }: { policy?: string },
): Promise<Result> {
  const text = await readText(file);
  const written = withMistakesNamed(file, () => readCases(text), 'bad_file');
  const cases = runCases(compilePolicy(await readPolicy(policy)), written);
  const failed = cases.filter(({ passed }) => !passed).length;
  const passed = cases.length > 0 && failed === 0;
  const summary =
    cases.length === 0
      ? `${nameOf(file)} has no cases, so nothing was tested.`
      : `${cases.length - failed} of ${countOf(cases.length, 'case')} passed.`;
  return {
    json: { passed, failed, cases },
    text: [
      ...cases.flatMap((result) => caseLines(result, nameOf(file))),
      styled(passed ? 'green' : 'red', summary),
    ],
    exitCode: passed ? EXIT.done : EXIT.denied,
  };
}

function caseLines({ name, line, passed, failures, actual }: CaseResult, file: string): Line[] {
  if (passed) return [[styled('green', '✓ '), name]];
  return [
    [styled('red', '✗ '), name, styled('dim', ` (${file}:${line})`)],
    ...indent([...failures, ...actual.reasons.map((reason) => styled('dim', reason))], '    '),
  ];
}
