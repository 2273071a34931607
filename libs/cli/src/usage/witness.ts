import type { Command } from 'commander';

export function defineWitnessCommands(_program: Command): void {}
