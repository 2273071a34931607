import type { Command } from 'commander';
import { define } from './define.ts';

export function defineCellCommands(program: Command): void {
  define(program, 'up', {
    summary: 'start the cell, creating it if it is new',
    details: 'Runs until Ctrl-C or "aegis down". A cell that is running already is left as it is.',
    examples: ['aegis up', 'aegis up --detach --dir ~/cells/staging'],
    load: async () => (await import('../commands/up.ts')).up,
  }).option('--detach', 'run it in the background, and return when it is ready');

  define(program, 'down', {
    summary: 'stop the cell and all that it started',
    details: 'Its ledger, keys and secrets stay in its folder.',
    examples: ['aegis down'],
    load: async () => (await import('../commands/down.ts')).down,
  });

  define(program, 'status', {
    summary: "show the cell's services and revision",
    details: 'Exits with 4 when the cell is not running.',
    examples: ['aegis status --json'],
    load: async () => (await import('../commands/status.ts')).status,
  });

  define(program, 'demo', {
    summary: 'start the cell, and put three releases through it',
    as: 'demo',
    examples: ['aegis demo'],
    load: async () => (await import('../commands/demo.ts')).demo,
  });

  // The process that `up --detach` leaves behind.
  program
    .command('supervise', { hidden: true })
    .argument('<dir>')
    .action(async (dir: string) => (await import('../cell/detached.ts')).supervise(dir));
}
