import type { Command } from 'commander';
import { define } from './define.ts';
import { addLedgerOptions } from './reconcile.ts';
import { nonEmpty } from './values.ts';

export function definePolicyTrials(policy: Command): void {
  policy.summary('show, check, test, simulate or apply the policy');
  define(policy, 'test', {
    summary: 'run a file of cases against a policy, offline',
    details: 'Exits with 1 if a case fails, or there is none.',
    examples: ['aegis policy test cases.yaml --policy draft.yaml'],
    load: async () => (await import('../commands/policy-cases.ts')).test,
  })
    .argument('<cases>', 'the cases, in YAML')
    .option('--policy <file>', "the policy (default: the file in the cell's folder)", nonEmpty);

  const simulate = define(policy, 'simulate', {
    summary: 'show which past releases a draft would have decided otherwise',
    details: 'Changes nothing. Exits with 1 if there was no release to compare.',
    as: 'admin',
    examples: ['aegis policy simulate draft.yaml --since "7d ago"'],
    load: async () => (await import('../commands/policy-simulate.ts')).simulateCommand,
  })
    .argument('<draft>', 'the policy to try')
    .option('--since <time>', 'compare only releases asked for from then on');
  addLedgerOptions(simulate);
}
