import type { Command } from 'commander';
import { define, waitOption } from './define.ts';
import { nonEmpty } from './values.ts';

export function defineKeyCommands(program: Command): void {
  define(program, 'fingerprint', {
    summary: "print a trust file's fingerprint, to compare by another channel",
    details: 'Needs no cell. It stays the same when keys are rotated.',
    examples: ['aegis fingerprint', 'aegis fingerprint received/trust.json'],
    load: async () => (await import('../commands/fingerprint.ts')).fingerprint,
  }).argument('[file]', "the trust file (default: trust.json in the cell's folder)");

  define(program, 'rotate', {
    summary: "replace a service's key, without downtime",
    details:
      "Then brings trust.json in the cell's folder up to date. Where others must approve, use --wait, so that it can.",
    as: 'admin',
    examples: ['aegis rotate signer-aegis', 'aegis rotate custody --wait 600'],
    load: async () => (await import('../commands/rotate.ts')).rotate,
  })
    .argument('<service>', 'as "aegis status" names it')
    .addOption(waitOption());

  define(program, 'recover', {
    summary: 'give a new key to an operator who has lost one',
    details:
      "Needs the stopped cell's folder, and no key. Starts the cell in the background. An old key file is kept under another name.",
    examples: ['aegis recover admin', 'aegis recover new-admin --policy mended.yaml'],
    load: async () => (await import('../commands/recover.ts')).recover,
  })
    .argument('<operator>', "the operator's name; an unknown one is added")
    .option('--policy <file>', 'a policy to put in force as well', nonEmpty);

  define(program, 'restore', {
    summary: "rebuild a lost ledger from a witness's copy, or accept one that was put back",
    details:
      "The cell must be stopped. It will start frozen, end every lease, and record again the revocations that the copy lacks. No copy holds the cell's keys, shelves, stored secrets or attachments: put those back first.",
    examples: ['aegis restore --from /srv/witness --yes', 'aegis restore --yes'],
    load: async () => (await import('../commands/restore.ts')).restore,
  })
    .option('--from <path>', "a witness's folder, or an export of the whole ledger", nonEmpty)
    .option('--yes', 'accept the loss of all that the copy lacks');
}
