import { Option, type Command } from 'commander';
import { define } from './define.ts';
import { filePrefix, nonEmpty } from './values.ts';

export function defineEvidenceCommands(program: Command): void {
  define(program, 'verify', {
    summary: 'check a permit against keys that you trust',
    details:
      'Needs no cell, and trusts no key that the file carries. Exits with 0 if it is valid and 1 if not. An expired permit is still valid evidence.',
    examples: ['aegis verify permit.json --trust .aegis/trust.json'],
    load: async () => (await import('../commands/verify.ts')).verify,
  })
    .argument('<file>', 'the evidence, or - for stdin')
    .option('--trust <file>', "the cell's trust file, obtained apart from the evidence", nonEmpty)
    .addOption(
      new Option('--public-key <pem>', 'a public key file, for evidence that one key signs')
        .argParser(nonEmpty)
        .conflicts('trust'),
    );

  define(program, 'keygen', {
    summary: 'make an Ed25519 key pair',
    details: 'Writes PREFIX.key, which only you can read, and PREFIX.pub.pem. Replaces neither.',
    examples: ['aegis keygen -o deployer'],
    load: async () => (await import('../commands/keygen.ts')).keygen,
  }).requiredOption('-o, --output <prefix>', "the start of both files' names", filePrefix);
}
