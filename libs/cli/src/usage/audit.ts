import { Option, type Command } from 'commander';
import { define } from './define.ts';
import { filePrefix, nonEmpty, releaseId } from './values.ts';

export function defineAuditCommands(program: Command): void {
  define(program, 'export', {
    summary: "save the ledger, a range of it, an agent's bundle or a release's dossier",
    details:
      "What is saved has been verified, and can be checked offline with aegis verify. A range is widened to the next checkpoint, and carries its starting state. A point is a message's sequence number or a time.",
    as: 'admin',
    examples: [
      'aegis export -o ledger.jsonl',
      'aegis export --from 2027-01-01 --to "2027-02-01 00:00" -o january.jsonl',
      'aegis export --release ID -o dossier.jsonl',
      'aegis export --agent demo -o demo.json',
    ],
    load: async () => (await import('../commands/export.ts')).exportEvidence,
  })
    .requiredOption('-o, --output <file>', 'where to save it', nonEmpty)
    .option('--from <point>', 'start at this message or time', nonEmpty)
    .option('--to <point>', 'end at this message or time', nonEmpty)
    .option('--agent <name>', "one agent's events, as a bundle", nonEmpty)
    .addOption(
      new Option('--release <id>', "one release's dossier")
        .argParser(releaseId)
        .conflicts(['agent', 'from', 'withhold']),
    )
    .option('--withhold', 'leave out the payloads, and keep their hashes')
    .option(
      '--whole-envelopes',
      'in a dossier, also show requests signed in one envelope with its own, and what tools told the swarm',
    );

  define(program, 'audit', {
    summary: 'replay an export, and recompute every decision',
    details:
      'With a file it needs no cell. Without one it audits the cell in --dir, as admin unless --as names another. Exits with 0 if nothing is wrong, and with 1 on a violation or where decisions could not be recomputed.',
    examples: [
      'aegis audit',
      'aegis audit ledger.jsonl --trust trust.json --procedures procedures.yaml --key auditor.key -o report',
      'aegis audit february.jsonl --trust trust.json --previous january.json --key auditor.key -o february',
    ],
    load: async () => (await import('../commands/audit.ts')).auditCommand,
  })
    .argument('[file]', 'an export, or - for stdin')
    .option('--trust <file>', "the cell's trust file, obtained apart from the export", nonEmpty)
    .option(
      '--checkpoint <file>',
      'a checkpoint that you hold, which the export must reach',
      nonEmpty,
    )
    .option(
      '--witness <key...>',
      'verifier keys, or files of one, that must have cosigned the checkpoint',
    )
    .option('--bundle <file>', "an agent's bundle, to check that it is complete", nonEmpty)
    .option('--procedures <file>', 'your own checks, in YAML', nonEmpty)
    .option(
      '--previous <report>',
      "the signed report on the range before, to confirm this one's start",
      nonEmpty,
    )
    .option(
      '--previous-key <pem>',
      "the public key that signed that report, if it is not --key's",
      nonEmpty,
    )
    .option('--key <file>', "the auditor's private key", nonEmpty)
    .option(
      '-o, --output <prefix>',
      'save the signed report as PREFIX.json, and a page as PREFIX.html',
      filePrefix,
    );
}
