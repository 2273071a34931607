import { Command, CommanderError } from 'commander';
import { contextOf, DEFAULT_DIR } from './context.ts';
import { CliError } from './errors.ts';
import { printFailure, printResult } from './terminal/output.ts';
import { defineAuditCommands } from './usage/audit.ts';
import { defineCellCommands } from './usage/cell.ts';
import { defineConfigurationCommands } from './usage/configuration.ts';
import { defineConsoleCommands } from './usage/console.ts';
import { defineControlCommands } from './usage/controls.ts';
import { defineEvidenceCommands } from './usage/evidence.ts';
import { defineFindingCommands } from './usage/findings.ts';
import { defineGatewayCommands } from './usage/gateway.ts';
import { defineHistoryCommands } from './usage/history.ts';
import { defineKeyCommands } from './usage/keys.ts';
import { definePolicyTrials } from './usage/policy-trials.ts';
import { defineReconcileCommand } from './usage/reconcile.ts';
import { defineReleaseCommands } from './usage/releases.ts';
import { defineSwarmCommands } from './usage/swarm.ts';
import { nonEmpty } from './usage/values.ts';
import { defineWitnessCommands } from './usage/witness.ts';

const EPILOGUE = `
Examples:
  aegis up --detach
  aegis release deploy dev/web --set '{"version":"1.4.2"}'
  aegis help release

Exit codes:
  0  done, permitted or valid         3  still pending
  1  denied or invalid                4  the cell is unreachable or overloaded: safe to retry
  2  bad usage or unreadable input`;

/** Runs one command line, prints its result or failure, and sets the exit code. */
export async function runProgram(argv: string[]): Promise<void> {
  let help = '';
  const keepHelp = (text: string): void => void (help += text);
  const program = createProgram(keepHelp);
  let current = program;
  const track = (command: Command): void => {
    command.hook('preSubcommand', (_, subcommand) => void (current = subcommand));
    command.commands.forEach(track);
  };
  track(program);

  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) {
      printResult({ json: { help }, text: help.trimEnd().split('\n') });
      return;
    }
    const cause = error instanceof CommanderError ? usageError(error, help) : error;
    const { failureResult } = await import('./failure.ts');
    printFailure(failureResult(cause, contextOf(current)));
  }
}

function createProgram(keepHelp: (text: string) => void): Command {
  const program = new Command('aegis')
    .description('A gate and flight recorder for fleets of AI agents and automated services.')
    .option('--dir <dir>', `the cell's folder (default: AEGIS_DIR, or ${DEFAULT_DIR})`, nonEmpty)
    .option('--as <name>', 'the agent or operator to act as', nonEmpty)
    .option('--json', 'print one JSON value on stdout, and nothing else there')
    .helpOption('-h, --help', 'show help')
    .configureHelp({ showGlobalOptions: true, subcommandTerm })
    // Commander prints nothing itself, so that --json holds for help and for mistakes too.
    .configureOutput({ writeOut: keepHelp, writeErr: keepHelp, outputError: () => undefined })
    .exitOverride()
    .addHelpText('after', EPILOGUE);
  defineCellCommands(program.commandsGroup('The cell:'));
  defineConsoleCommands(program);
  defineReleaseCommands(program.commandsGroup('Releases:'));
  defineGatewayCommands(program);
  defineControlCommands(program.commandsGroup('Stopping:'));
  defineHistoryCommands(program.commandsGroup('State and rollback:'));
  defineKeyCommands(program.commandsGroup('Keys and recovery:'));
  defineEvidenceCommands(program.commandsGroup('Evidence, offline:'));
  defineAuditCommands(program.commandsGroup('Audit:'));
  defineReconcileCommand(program);
  defineFindingCommands(program);
  defineWitnessCommands(program);
  defineSwarmCommands(program.commandsGroup('The swarm:'));
  defineConfigurationCommands(program.commandsGroup('Configuration, changed through the gate:'));
  definePolicyTrials(program.commands.find((command) => command.name() === 'policy') as Command);
  return program.commandsGroup('Help:').helpCommand('help [command]', 'show help for a command');
}

function subcommandTerm(command: Command): string {
  return `${command.name()} ${command.usage().replace('[options]', '').trim()}`.trimEnd();
}

function usageError({ code, message }: CommanderError, help: string): CliError {
  if (code === 'commander.help') {
    return new CliError('usage', 'name one of these commands', {
      lines: ['', ...help.trimEnd().split('\n'), ''],
    });
  }
  return new CliError('usage', message.replace(/^error: /, '').replace('\n(Did', ' (did'));
}
