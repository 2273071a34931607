import { Argument, Option, type Command } from 'commander';
import { define, permitOption, waitOption } from './define.ts';
import {
  attachmentHash,
  nonEmpty,
  releaseId,
  releaseIds,
  revision,
  tetherSeconds,
  variableName,
} from './values.ts';

const ID = '9f2c41d07be35a6c8d104e7f52b9a3c6';

export function defineReleaseCommands(program: Command): void {
  defineAsking(program);
  defineFollowing(program);
  defineDeciding(program);
  defineReading(program);
}

function defineAsking(program: Command): void {
  const release = define(program, 'release', {
    summary: 'ask the gate to do an action on a resource',
    details:
      'Exits with 0 if permitted, 1 if denied, expired or cancelled, and 3 while pending. In place of JSON, @FILE reads a file and @- reads stdin.',
    as: 'demo',
    examples: [
      `aegis release deploy dev/web --set '{"version":"1.4.2"}'`,
      'aegis release query dev/db --credential demo-token --json',
      'aegis release deploy prod/web --params @plan.json --wait 600 --permit permit.json',
    ],
    load: async () => (await import('../commands/release.ts')).release,
  });
  takeRequest(release).option(
    '--credential <name>',
    'lease this credential, and print it',
    nonEmpty,
  );

  const exec = define(program, 'exec', {
    summary: 'run a command under a tethered lease',
    details:
      "Stops the command's whole process group when the lease is lost. Exits with the command's code, or with 125 if it never ran. A repeated --key does not run it again.",
    as: 'demo',
    examples: [
      'aegis exec migrate dev/db --credential demo-token --env TOKEN -- ./migrate.sh --all',
    ],
    load: async () => (await import('../commands/exec.ts')).exec,
  });
  takeRequest(exec)
    .argument('<cmd...>', 'the command and its arguments, after --')
    .requiredOption('--credential <name>', 'the credential to lease', nonEmpty)
    .requiredOption('--env <var>', 'the variable in which the command gets it', variableName)
    .option('--tether <seconds>', 'how long it may be silent (default: 20)', tetherSeconds);

  define(program, 'report', {
    summary: 'say how a permitted action went',
    details: '"done" is final; "failed" may be followed by another report.',
    as: 'demo',
    examples: [`aegis report ${ID} failed --detail "health check timed out"`],
    load: async () => (await import('../commands/report.ts')).report,
  })
    .addArgument(idArgument())
    .addArgument(new Argument('<status>', 'how it went').choices(['done', 'failed']))
    .option('--detail <text>', 'a note for the record');
}

function defineFollowing(program: Command): void {
  define(program, 'show', {
    summary: 'show one release from request to outcome',
    details: 'Exits with 0 whatever the outcome is, and never prints a credential.',
    as: 'admin',
    examples: [`aegis show ${ID}`],
    load: async () => (await import('../commands/show.ts')).show,
  }).addArgument(idArgument());

  define(program, 'wait', {
    summary: "wait for a release's outcome",
    details: 'Exits with 0 if permitted, 1 if denied, expired or cancelled, and 3 while pending.',
    as: 'admin',
    examples: [`aegis wait ${ID} --wait 600 --permit permit.json`],
    load: async () => (await import('../commands/wait.ts')).wait,
  })
    .addArgument(idArgument())
    .addOption(waitOption('give up after this long (default: never)'))
    .addOption(permitOption())
    .option('--show-credential', 'print the leased credential; only its requester gets it');

  define(program, 'pending', {
    summary: 'list the releases that wait for people',
    as: 'admin',
    examples: ['aegis pending'],
    load: async () => (await import('../commands/pending.ts')).pending,
  });
}

function defineDeciding(program: Command): void {
  for (const [name, summary, reason] of [
    ['approve', 'sign a vote for a pending release', 'checked the plan'],
    ['reject', 'sign a vote against a pending release', 'not during the sale'],
  ] as const) {
    define(program, name, {
      summary,
      details: 'Prints the request that the vote covers, and exits with 0 once it is recorded.',
      as: 'admin',
      examples: [`aegis ${name} ${ID} --reason "${reason}"`],
      load: async () => (await import('../commands/vote.ts'))[name],
    })
      .addArgument(idArgument())
      .option('--reason <text>', 'a note for the record');
  }

  define(program, 'cancel', {
    summary: 'withdraw a pending release',
    details: 'Exits with 0 if the release ends cancelled, and otherwise with 1.',
    as: 'admin',
    examples: [`aegis cancel ${ID} --as demo`],
    load: async () => (await import('../commands/cancel.ts')).cancel,
  }).addArgument(idArgument());
}

function defineReading(program: Command): void {
  define(program, 'attachment', {
    summary: 'save an attachment of a release',
    as: 'admin',
    examples: ['aegis attachment "$HASH" -o plan.txt'],
    load: async () => (await import('../commands/attachment.ts')).attachment,
  })
    .argument('<hash>', 'as "aegis show" lists it', attachmentHash)
    .requiredOption('-o, --output <file>', 'where to save it', nonEmpty);

  define(program, 'erase', {
    summary: 'destroy attachments for good, on the record',
    details:
      'Asks the gate to do erase on aegis/attachments. The ledger keeps their hashes, so every proof stays valid. Backups and downloaded copies are not reached.',
    as: 'admin',
    examples: [
      `aegis erase --release ${ID} --reason "erasure request"`,
      'aegis erase "$HASH" --yes',
    ],
    load: async () => (await import('../commands/erase.ts')).erase,
  })
    .argument('[hash...]', 'as "aegis show" lists them', (text, earlier?: string[]) => [
      ...(earlier ?? []),
      attachmentHash(text),
    ])
    .option(
      '--release <id>',
      'all the attachments of this release and of its records; can be repeated',
      releaseIds,
    )
    .option('--reason <text>', 'a note for the record')
    .option('--yes', 'do not ask before erasing')
    .addOption(waitOption());
}

function takeRequest(command: Command): Command {
  return command
    .argument('<action>', 'what to do, such as deploy')
    .argument('<resource>', 'what to do it to, such as dev/web')
    .option('--params <json>', 'details for the policy and the approvers, as an object')
    .option('--set <json>', "the resource's new document")
    .addOption(new Option('--delete', "delete the resource's document").conflicts('set'))
    .option('--if-revision <n>', 'deny it if the resource has changed since then', revision)
    .option('--key <key>', 'an idempotency key: a repeat gets the first outcome', nonEmpty)
    .addOption(waitOption())
    .addOption(permitOption())
    .option('--attach <file...>', 'attach files; the ledger keeps only their hashes');
}

function idArgument(): Argument {
  return new Argument('<id>', "the release's id").argParser(releaseId);
}
