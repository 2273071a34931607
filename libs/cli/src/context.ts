import type { Command } from 'commander';

export const DEFAULT_DIR = '.aegis';

/** What every command is told, whatever its own arguments. */
export interface Context {
  /** The command's words, such as `agent add`. */
  command: string;
  dir: string;
  identity: string;
  /** The release that the command is about, or a placeholder. */
  releaseId: string;
  /** A command line to paste that reaches the same cell, such as `aegis show ID --dir DIR`. */
  suggest: (words: string) => string;
}

export function contextOf(command: Command, defaultIdentity = 'admin'): Context {
  const { dir, as } = command.optsWithGlobals<{ dir?: string; as?: string }>();
  const dirFlag = dir === undefined ? '' : ` --dir ${shellWord(dir)}`;
  return {
    command: wordsOf(command).join(' '),
    dir: dir ?? (process.env.AEGIS_DIR || DEFAULT_DIR),
    identity: as ?? defaultIdentity,
    releaseId: (command.registeredArguments[0]?.name() === 'id' && command.args[0]) || 'ID',
    suggest: (words) => `aegis ${words}${dirFlag}`,
  };
}

export function shellWord(text: string): string {
  return /^[\w./:@=+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function wordsOf(command: Command): string[] {
  return command.parent ? [...wordsOf(command.parent), command.name()] : [];
}
