import { SECTIONS, type RegisteredRole } from '@aegis/protocol/config-names';
import { OPERATOR_ROLES } from '@aegis/protocol/operator-roles';
import { Option, type Command } from 'commander';
import { define, group, waitOption } from './define.ts';
import { nonEmpty, seconds } from './values.ts';

const POLICY_FILE = "the policy (default: policy.yaml in the cell's folder)";
const TTL = 'how long each lease lasts, such as 90s or 1h';

export function defineConfigurationCommands(program: Command): void {
  definePolicy(group(program, 'policy', 'show, check or apply the policy', 'aegis policy apply'));
  defineIdentities(program, 'agent', 'deployer');
  defineIdentities(program, 'operator', 'second-operator');
  defineIdentities(program, 'auditor', 'auditor');
  defineLensRun(defineIdentities(program, 'lens', 'fraud'));
  defineSecrets(
    group(program, 'secret', 'keep secrets in custody', 'aegis secret put db-password'),
  );
  defineCredentials(
    group(program, 'credential', 'manage what releases can lease', 'aegis credential list'),
  );
  define(group(program, 'token', 'check a leased token', 'aegis token check'), 'check', {
    summary: 'ask whether the token on stdin is active, and for what',
    details: 'Needs no key. Exits with 1 if the token is not active.',
    examples: ['printenv TOKEN | aegis token check'],
    load: async () => (await import('../commands/token.ts')).check,
  });
}

function definePolicy(policy: Command): void {
  define(policy, 'show', {
    summary: 'print the policy in force',
    as: 'admin',
    examples: ['aegis policy show > current.yaml'],
    load: async () => (await import('../commands/policy.ts')).show,
  });

  define(policy, 'check', {
    summary: 'look for mistakes in a policy file, offline',
    examples: ['aegis policy check draft.yaml'],
    load: async () => (await import('../commands/policy.ts')).check,
  }).argument('[file]', POLICY_FILE);

  define(policy, 'apply', {
    summary: 'check a policy file, and put it in force',
    as: 'admin',
    examples: ['aegis policy apply', 'aegis policy apply draft.yaml --wait 600'],
    load: async () => (await import('../commands/policy.ts')).apply,
  })
    .argument('[file]', POLICY_FILE)
    .addOption(waitOption());
}

function defineIdentities(program: Command, kind: RegisteredRole, example: string): Command {
  const isLens = kind === 'lens';
  const one = isLens ? 'a lens of your own' : `an ${kind}`;
  const summary = isLens
    ? 'add, list, run or remove your own lenses'
    : `add, list or remove ${kind}s`;
  const parent = group(program, kind, summary, `aegis ${kind} list`);

  const add = define(parent, 'add', {
    summary: `register ${one}`,
    details:
      "Without --public-key it uses keys/NAME.key in the cell's folder, making it if need be.",
    as: 'admin',
    examples: [
      `aegis ${kind} add ${example}${isLens ? '' : ' --group payments'}`,
      `aegis ${kind} add ${example} --public-key ${example}.pub.pem`,
    ],
    load: async () => (await import('../commands/identities.ts')).add.bind(null, kind),
  })
    .argument('<name>', `the ${kind}'s name`)
    .option('--public-key <pem>', 'a public key file, as "aegis keygen" writes', nonEmpty)
    .addOption(waitOption());
  if (!isLens) add.option('--group <group...>', 'groups that the policy can name');
  if (kind === 'operator') {
    const about =
      'what it may do, within the policy (default: admin); for a registered operator, its new roles';
    add.addOption(new Option('--role <role...>', about).choices(OPERATOR_ROLES));
  }

  define(parent, 'list', {
    summary: `list the ${SECTIONS[kind]}, with their groups and keys`,
    as: 'admin',
    examples: [`aegis ${kind} list`],
    load: async () => (await import('../commands/identities.ts')).list.bind(null, kind),
  });

  define(parent, 'remove', {
    summary: `remove ${one}, so that the cell refuses its key`,
    as: 'admin',
    examples: [`aegis ${kind} remove ${example}`],
    load: async () => (await import('../commands/identities.ts')).remove.bind(null, kind),
  })
    .argument('<name>', `the ${kind}'s name`)
    .addOption(waitOption());
  return parent;
}

function defineLensRun(lens: Command): void {
  define(lens, 'run', {
    summary: 'run a lens that asks a webhook or an OPA server, until interrupted',
    details:
      "Signs with keys/NAME.key in the cell's folder, and sends any AEGIS_LENS_TOKEN as a bearer token. A late, undefined or malformed answer is an error vote. With --json it prints a line for each verdict.",
    examples: [
      'aegis lens run fraud --webhook https://fraud.example.com/judge',
      'aegis lens run rego --opa http://localhost:8181/v1/data/aegis/allow',
    ],
    load: async () => (await import('../commands/lens.ts')).run,
  })
    .argument('<name>', "the lens's name")
    .addOption(new Option('--webhook <url>', 'post each release here').conflicts('opa'))
    .option('--opa <url>', "a document's URL in OPA's Data API")
    .option('--timeout <seconds>', 'how long to wait for each answer (default: 10)', seconds);
}

function defineSecrets(secret: Command): void {
  define(secret, 'put', {
    summary: 'store a secret, or replace its value',
    details:
      'The value comes from stdin, a hidden prompt or --file, and never enters the ledger. A stored secret cannot be recalled from those who have leased it: to shut them out, change it where it is used.',
    as: 'admin',
    examples: [
      'printenv DB_PASSWORD | aegis secret put db-password',
      'aegis secret put deploy-key --file id_ed25519 --ttl 15m',
    ],
    load: async () => (await import('../commands/credentials.ts')).putSecret,
  })
    .argument('<name>', 'the name that releases ask for with --credential')
    .option('--file <file>', 'read the value from this file', nonEmpty)
    .option('--ttl <duration>', `${TTL} (default: as before, or 5m)`)
    .addOption(waitOption());

  define(secret, 'list', {
    summary: 'list the stored secrets, without their values',
    as: 'admin',
    examples: ['aegis secret list'],
    load: async () => (await import('../commands/credentials.ts')).list.bind(null, 'secret'),
  });

  define(secret, 'holders', {
    summary: 'list who has ever leased a secret',
    details: 'A stored secret cannot be recalled, so each of them may still have it.',
    as: 'admin',
    examples: ['aegis secret holders db-password'],
    load: async () => (await import('../commands/leases.ts')).holders,
  }).argument('<name>', "the secret's name");

  defineRemoval(secret, 'secret', 'db-password');
}

function defineCredentials(credential: Command): void {
  define(credential, 'add-token', {
    summary: 'add a credential that gives each lease a fresh token',
    as: 'admin',
    examples: ['aegis credential add-token billing-api --ttl 90s'],
    load: async () => (await import('../commands/credentials.ts')).addToken,
  })
    .argument('<name>', 'the name that releases ask for with --credential')
    .option('--ttl <duration>', `${TTL} (default: 5m)`)
    .addOption(waitOption());

  define(credential, 'list', {
    summary: 'list the tokens and stored secrets',
    as: 'admin',
    examples: ['aegis credential list'],
    load: async () => (await import('../commands/credentials.ts')).list.bind(null, 'credential'),
  });

  defineRemoval(credential, 'credential', 'billing-api');
}

function defineRemoval(parent: Command, noun: 'secret' | 'credential', example: string): void {
  define(parent, 'remove', {
    summary: `remove a ${noun}, so that no new release can lease it`,
    as: 'admin',
    examples: [`aegis ${noun} remove ${example}`],
    load: async () => (await import('../commands/credentials.ts')).remove.bind(null, noun),
  })
    .argument('<name>', `the ${noun}'s name`)
    .addOption(waitOption());
}
