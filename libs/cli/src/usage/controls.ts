import { Argument, Option, type Command } from 'commander';
import { define, prefixOption, waitOption } from './define.ts';
import { nonEmpty, releaseIds } from './values.ts';

const STOP_DETAILS =
  'Needs one operator and no vote. When the ledger cannot take it, it is in force all the same: "stopped, not yet recorded", with exit code 0.';

export function defineControlCommands(program: Command): void {
  defineStopping(program);
  defineResuming(program);
  defineListing(program);
}

function defineStopping(program: Command): void {
  define(program, 'freeze', {
    summary: 'deny every release in the cell, a prefix or of one agent',
    details: STOP_DETAILS,
    as: 'admin',
    examples: [
      'aegis freeze --reason "bad deploys"',
      'aegis freeze --prefix prod --agent deployer --end-leases',
    ],
    load: async () => (await import('../commands/stop.ts')).freeze,
  })
    .addOption(prefixOption('--prefix', 'only resources at or under this name'))
    .option('--agent <name>', "only this agent's releases", nonEmpty)
    .option('--end-leases', 'also end the live leases in that scope')
    .option('--reason <text>', 'a note for the record');

  define(program, 'revoke', {
    summary: 'end a lease, tether, agent, operator, auditor, lens or key for good',
    details: STOP_DETAILS,
    as: 'admin',
    examples: [
      'aegis revoke agent deployer --reason "key leaked"',
      'aegis revoke lease lease-9f2c41d07be35a6c8d104e7f52b9a3c6',
    ],
    load: async () => (await import('../commands/stop.ts')).revoke,
  })
    .addArgument(
      new Argument('<kind>', 'what to revoke').choices([
        'lease',
        'tether',
        'agent',
        'operator',
        'auditor',
        'lens',
        'key',
      ]),
    )
    .argument('<which>', "its id or name, or a key's 64 hex digits")
    .option('--reason <text>', 'a note for the record');
}

function defineResuming(program: Command): void {
  define(program, 'unfreeze', {
    summary: 'end a freeze',
    details:
      'Ends the freezes made with the same --prefix and --agent, and says what stays frozen.',
    as: 'admin',
    examples: ['aegis unfreeze', 'aegis unfreeze --prefix prod', 'aegis unfreeze --all'],
    load: async () => (await import('../commands/resume.ts')).unfreeze,
  })
    .addOption(prefixOption('--prefix', 'the freeze of this prefix'))
    .option('--agent <name>', 'the freeze of this agent', nonEmpty)
    .addOption(new Option('--all', 'every freeze').conflicts(['prefix', 'agent']))
    .addOption(waitOption());

  define(program, 'lift', {
    summary: 'lift the holds that rollbacks have left',
    as: 'admin',
    examples: ['aegis lift', 'aegis lift --scope prod/web'],
    load: async () => (await import('../commands/resume.ts')).lift,
  })
    .addOption(prefixOption('--scope', 'only the hold on this prefix'))
    .option('--agent <name>', 'only the hold on this agent', nonEmpty)
    .addOption(
      new Option('--hold <id...>', 'only these holds')
        .argParser(releaseIds)
        .conflicts(['scope', 'agent']),
    )
    .addOption(
      new Option('--all', 'every hold (the default)').conflicts(['scope', 'agent', 'hold']),
    )
    .addOption(waitOption());
}

function defineListing(program: Command): void {
  define(program, 'controls', {
    summary: 'list the freezes, holds, revocations and tags',
    as: 'admin',
    examples: ['aegis controls'],
    load: async () => (await import('../commands/controls.ts')).controls,
  });

  define(program, 'leases', {
    summary: 'list the live leases',
    as: 'admin',
    examples: ['aegis leases', 'aegis leases --all --agent deployer'],
    load: async () => (await import('../commands/leases.ts')).leases,
  })
    .option('--all', 'ended ones too')
    .option('--agent <name>', "only this agent's", nonEmpty)
    .option('--credential <name>', "only this credential's", nonEmpty);

  define(program, 'tethers', {
    summary: 'list the running instances that hold a tether',
    as: 'admin',
    examples: ['aegis tethers'],
    load: async () => (await import('../commands/leases.ts')).tethers,
  });
}
