import type { Command } from 'commander';

export function defineGatewayCommands(_program: Command): void {}
