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

  define(program, 'bundle', {
    summary: 'chain and sign a log, so that anyone can check it later',
    details:
      'Needs no cell. A time without a zone is read as UTC. A folder is put in order of time; a file must be in order already, unless you give --sort.',
    examples: [
      'aegis bundle events.jsonl --key deployer.key --agent deployer -o run.json',
      'aegis bundle logs/ --key deployer.key --agent deployer --withhold -o run.jsonl',
    ],
    load: async () => (await import('../commands/bundle.ts')).bundle,
  })
    .argument(
      '<input>',
      'JSON Lines of {event_type, timestamp?, payload}, a folder of JSON logs, or - for stdin',
    )
    .requiredOption('--key <file>', 'the private key to sign with', nonEmpty)
    .requiredOption('--agent <name>', 'whose events these are', nonEmpty)
    .requiredOption(
      '-o, --output <file>',
      'the bundle: one event a line if it ends in .jsonl',
      nonEmpty,
    )
    .option('--chain-id <id>', "the chain's name (default: random)", nonEmpty)
    .option('--withhold', 'leave the payloads out, and keep their hashes')
    .option('--sort', 'order the records by time');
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
