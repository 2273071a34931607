import { InvalidArgumentError, Option, type Command } from 'commander';
import { define } from './define.ts';
import { filePrefix, nonEmpty } from './values.ts';

export function defineEvidenceCommands(program: Command): void {
  defineVerify(program);

  define(program, 'keygen', {
    summary: 'make an Ed25519 key pair',
    details: 'Writes PREFIX.key, which only you can read, and PREFIX.pub.pem. Replaces neither.',
    examples: ['aegis keygen -o deployer'],
    load: async () => (await import('../commands/keygen.ts')).keygen,
  }).requiredOption('-o, --output <prefix>', "the start of both files' names", filePrefix);
}

export function defineVerify(program: Command): Command {
  return define(program, 'verify', {
    summary: 'check a bundle, export, dossier, report or permit against keys that you trust',
    details:
      'Needs no cell, and trusts no key that the file carries. Also reads DFAH-Bench bundles. Exits with 0 if the evidence is valid, and with 1 if it is not or holds no events. An expired permit is still valid evidence.',
    examples: [
      'aegis verify permit.json --trust .aegis/trust.json',
      'aegis verify run.jsonl --public-key deployer.pub.pem --receipt receipt.json',
    ],
    load: async () => (await import('../commands/verify.ts')).verify,
  })
    .argument('<file>', 'the evidence, or - for stdin')
    .option('--trust <file>', "the cell's trust file, obtained apart from the evidence", nonEmpty)
    .addOption(
      new Option('--public-key <pem>', 'a public key file, for evidence that one key signs')
        .argParser(nonEmpty)
        .conflicts('trust'),
    )
    .option(
      '--checkpoint <file>',
      'a checkpoint that you hold, which the evidence must reach',
      nonEmpty,
    )
    .option(
      '--witness <key>',
      "require this witness's cosignature: a verifier key, or a file with one (repeatable)",
      repeated,
    )
    .option('--witnesses <count>', 'require only this many of the witnesses', witnessCount)
    .option('--receipt <file>', 'record what was checked, and what was not', nonEmpty);
}

function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(text)];
}

function witnessCount(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number of witnesses, such as 2.');
}
