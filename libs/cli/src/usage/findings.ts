import { Option, type Command } from 'commander';
import { define } from './define.ts';
import { nonEmpty } from './values.ts';

const ID = '9f2c41d07be35a6c8d104e7f52b9a3c6';
const TARGET = "the id of a release or an earlier statement, or an audit report's file or SHA-256";
const PERMANENT = 'It is signed with your key and stays on the ledger for good.';

const STATEMENTS = {
  finding: {
    summary: 'put an observation about a release or a report on the record',
    details: `For auditors and operators. ${PERMANENT}`,
    examples: [
      `aegis finding ${ID} "No ticket backs this refund" --as auditor`,
      'aegis finding report.json "The period leaves out March" --attach sample.csv',
    ],
  },
  challenge: {
    summary: 'dispute a release, a report or an earlier statement',
    details: `For auditors and operators. ${PERMANENT}`,
    examples: [`aegis challenge ${ID} "The ticket is FIN-204"`],
  },
  ruling: {
    summary: 'uphold or overturn a release, a report or an earlier statement',
    details: `For an operator who did not ask for the release, vote on it, or file what is in dispute. ${PERMANENT} It changes no state and ends no lease.`,
    examples: [`aegis ruling ${ID} "The ticket came later" --decision upheld --as second-operator`],
  },
};

export function defineFindingCommands(program: Command): void {
  for (const type of ['finding', 'challenge', 'ruling'] as const) {
    const command = define(program, type, {
      ...STATEMENTS[type],
      as: 'admin',
      load: async () => (await import('../commands/statements.ts')).file.bind(null, type),
    })
      .argument('<target>', TARGET, nonEmpty)
      .argument('<text>', 'what you have to say, or - to read it from stdin', nonEmpty)
      .option('--attach <file...>', 'attach evidence; the ledger keeps only its hashes');
    if (type !== 'ruling') continue;
    command.addOption(
      new Option('--decision <decision>', 'what becomes of the target')
        .choices(['upheld', 'overturned'])
        .makeOptionMandatory(),
    );
  }

  define(program, 'findings', {
    summary: 'list the findings, challenges and rulings on a release or a report',
    as: 'admin',
    examples: [`aegis findings ${ID}`, 'aegis findings report.json --as auditor'],
    load: async () => (await import('../commands/statements.ts')).list,
  }).argument('<target>', TARGET, nonEmpty);
}
