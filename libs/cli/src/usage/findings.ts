import type { Command } from 'commander';

export function defineFindingCommands(_program: Command): void {}
