import type { Command } from 'commander';

export function defineAuditCommands(_program: Command): void {}
