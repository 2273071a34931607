import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { STARTER_POLICY } from '@aegis/policy';
import { ROOT, type TestCell } from './cell.ts';

/** The starter policy, with a tier for each of these lenses that rules the resources under its name. */
export function policyWith(...lenses: string[]): string {
  const tiers = lenses.map((name) => `  ${name}: { lenses: [policy, ${name}], expires: 2m }\n`);
  const rules = lenses.map(
    (name) => `  - { name: ${name}, resources: [${name}/**], sensitive: [card], tier: ${name} }\n`,
  );
  return STARTER_POLICY.replace('\ntiers:\n', `$&${tiers.join('')}`).replace(
    '\nrules:\n',
    `$&${rules.join('')}`,
  );
}

/** Runs `aegis lens run` for as long as the task takes, and gives its exit code after SIGTERM. */
export async function whileLensRuns(
  { paths }: TestCell,
  args: string[],
  task: () => Promise<void>,
): Promise<number> {
  const argv = [join(ROOT, 'dist/aegis.js'), '--dir', paths.dir, 'lens', 'run', ...args];
  const child = spawn(process.execPath, argv, { stdio: 'ignore' });
  const closed = once(child, 'close');
  await task().finally(() => child.kill());
  return (await closed)[0] as number;
}
