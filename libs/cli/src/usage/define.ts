import { Option, type Command } from 'commander';
import { contextOf, type Context } from '../context.ts';
import { printResult, type Result } from '../terminal/output.ts';
import { nonEmpty, prefix, seconds } from './values.ts';

/** Gets the context, then the command's arguments in order, then its options. A stream has no result. */
type Handler = (context: Context, ...input: never[]) => Result | Promise<Result | undefined>;

export interface Definition {
  summary: string;
  details?: string;
  /** The identity without --as. Commands that sign nothing have none. */
  as?: 'demo' | 'admin';
  examples: string[];
  /** Imports the command's code, so that no other command pays for loading it. */
  load: () => Promise<Handler>;
}

/** Adds a command. The caller chains its arguments and options. */
export function define(parent: Command, name: string, definition: Definition): Command {
  const { summary, details, as, examples, load } = definition;
  const paragraphs = [
    sentence(summary),
    details,
    as && `Acts as ${as}, unless --as names another.`,
  ];
  const command = parent
    .command(name)
    .summary(summary)
    .description(paragraphs.filter(Boolean).join('\n\n'))
    .addHelpText('after', examplesText(examples));
  return command.action(async () => {
    const handler = await load();
    const input = [...(command.processedArgs as unknown[]), command.opts()] as never[];
    const result = await handler(contextOf(command, as), ...input);
    if (result) printResult(result);
  });
}

/** Adds a command that only holds others. */
export function group(parent: Command, name: string, summary: string, example: string): Command {
  return parent
    .command(name)
    .summary(summary)
    .description(sentence(summary))
    .usage('<command>')
    .helpCommand(false)
    .addHelpText('after', examplesText([example]));
}

export function waitOption(description = 'wait this long for people to decide'): Option {
  return new Option('--wait <seconds>', description).argParser(seconds);
}

export function permitOption(): Option {
  return new Option('--permit <file>', 'save the permit, if there is one').argParser(nonEmpty);
}

export function prefixOption(name: string, description: string): Option {
  return new Option(`${name} <prefix>`, description).argParser(prefix);
}

function sentence(summary: string): string {
  return `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`;
}

function examplesText(examples: string[]): string {
  return [`\nExample${examples.length > 1 ? 's' : ''}:`, ...examples].join('\n  ');
}
