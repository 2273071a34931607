#!/usr/bin/env node
// The command of the `aegis-verify` package: `aegis verify` and nothing else.
import { Command, CommanderError } from 'commander';
import { contextOf } from './context.ts';
import { CliError } from './errors.ts';
import { printFailure, watchStreams } from './terminal/output.ts';
import { defineVerify } from './usage/evidence.ts';

const renamed = (text: string): string => text.replaceAll('aegis verify', 'aegis-verify');
const program = new Command('aegis').exitOverride().configureOutput({
  writeOut: (help) => process.stdout.write(renamed(help)),
  outputError: () => undefined,
});
const verify = defineVerify(program).option(
  '--json',
  'print one JSON value on stdout, and nothing else there',
);

watchStreams();
try {
  await program.parseAsync(['verify', ...process.argv.slice(2)], { from: 'user' });
} catch (error) {
  const misused = error instanceof CommanderError;
  if (!misused || error.exitCode !== 0) {
    const { failureResult } = await import('./failure.ts');
    const cause = misused
      ? new CliError('usage', error.message.replace(/^error: /, ''), {
          hint: 'See: aegis-verify --help',
        })
      : error;
    printFailure(failureResult(cause, contextOf(verify)));
  }
}
