import { Option, type Command } from 'commander';
import { define } from './define.ts';
import { nonEmpty } from './values.ts';

export function defineReconcileCommand(program: Command): void {
  const command = define(program, 'reconcile', {
    summary: 'compare an outside log with the ledger',
    details:
      'Lists actions with no permit, and permits with no outcome. Exits with 1 on either, and where a line could not be read or nothing was compared.',
    as: 'admin',
    examples: [
      'aegis reconcile --format kubernetes --print-map > map.yaml',
      'aegis reconcile audit.log --format kubernetes --map map.yaml',
      'aegis reconcile vault.log --format vault --export ledger.jsonl --trust trust.json',
    ],
    load: async () => (await import('../commands/reconcile.ts')).reconcileCommand,
  })
    .argument('[log]', 'the log, or - for stdin')
    .addOption(
      new Option('--format <format>', 'what wrote the log')
        .choices(['vault', 'kubernetes', 'jsonl'])
        .makeOptionMandatory(),
    )
    .option('--map <file>', "how the log's words map to releases, in YAML", nonEmpty)
    .addOption(
      new Option('--print-map', "print the format's default map, to edit").conflicts('map'),
    )
    .option('--from <time>', 'the log covers the time from here (default: its first entry)')
    .option('--to <time>', 'the log covers the time up to here (default: its last entry)');
  addLedgerOptions(command);
}

export function addLedgerOptions(command: Command): void {
  command
    .option('--export <file>', 'read this export in place of the cell', nonEmpty)
    .option('--trust <file>', "the cell's trust file, obtained apart from the export", nonEmpty);
}
