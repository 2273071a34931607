import type { Command } from 'commander';

export function defineConsoleCommands(_program: Command): void {}
