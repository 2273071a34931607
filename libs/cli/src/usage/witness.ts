import { InvalidArgumentError, type Command } from 'commander';
import { define, group } from './define.ts';
import { nonEmpty, seconds } from './values.ts';

const FOLDER = "the witness's own folder";
const RUN_EXAMPLE =
  'aegis witness run /srv/witness --url https://cell.example --trust trust.json --key auditor.key';

type Handlers = typeof import('../commands/witness.ts');
const handlers = (): Promise<Handlers> => import('../commands/witness.ts');

export function defineWitnessCommands(program: Command): void {
  const witness = group(
    program,
    'witness',
    "keep an independent copy of a cell's ledger, and cosign it",
    RUN_EXAMPLE,
  );

  define(witness, 'run', {
    summary: 'follow a cell: verify, store, cosign, and raise an alarm on a fork or a cut',
    details:
      'Runs until Ctrl-C, with its log on stderr. Acts as auditor, unless --as names another. Without --url, --trust or --key, it takes that one from --dir.',
    examples: [RUN_EXAMPLE],
    load: async () => (await handlers()).run,
  })
    .argument('<folder>', `${FOLDER}, new or empty at first`, nonEmpty)
    .option('--url <url>', "the cell's address", httpUrl)
    .option('--trust <file>', "the cell's trust file", nonEmpty)
    .option('--key <file>', "the auditor's private key", nonEmpty)
    .option('--name <name>', 'the name in its cosignatures, fixed at the first run', keyName)
    .option('--listen <host:port>', 'where it serves (default: a free loopback port)', address)
    .option('--peer <key@url>', 'also get the cosignature of this C2SP witness; repeatable', peers)
    .option('--quiet-after <seconds>', 'show the cell as quiet after this long', seconds, 60)
    .hook('preAction', () => {
      if (program.getOptionValue('as') === undefined) program.setOptionValue('as', 'auditor');
    });

  define(witness, 'status', {
    summary: 'show what a witness holds, and any alarm',
    details: 'Exits with 1 on an alarm, and with 4 when the witness is not following the cell.',
    examples: ['aegis witness status /srv/witness'],
    load: async () => (await handlers()).status,
  }).argument('<folder>', FOLDER, nonEmpty);

  define(witness, 'export', {
    summary: "write a witness's copy as an export, up to its last cosigned checkpoint",
    details: 'Needs no cell, and the witness may be running.',
    examples: ['aegis witness export /srv/witness -o ledger.jsonl'],
    load: async () => (await handlers()).exportLedger,
  })
    .argument('<folder>', FOLDER, nonEmpty)
    .requiredOption('-o, --output <file>', 'where to write it', nonEmpty)
    .option('--theirs', "the cell's version, which was kept at the alarm");

  define(witness, 'clear', {
    summary: "set a stopped witness's alarm aside, and keep its evidence",
    details: 'The alarm comes back unless the cell again holds all that the witness does.',
    examples: ['aegis witness clear /srv/witness'],
    load: async () => (await handlers()).clear,
  }).argument('<folder>', FOLDER, nonEmpty);
}

function httpUrl(text: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return text.replace(/\/$/, '');
  throw new InvalidArgumentError('Give a URL that starts with http:// or https://.');
}

function keyName(text: string): string {
  if (/^[^\s+\p{C}]+$/u.test(text)) return text;
  throw new InvalidArgumentError('Give a name with no space or plus, such as audit.example/w1.');
}

function address(text: string): { host: string; port: number } {
  const [, host, port] = /^\[?(.+?)\]?:(\d{1,5})$/.exec(text) ?? [];
  if (host !== undefined && Number(port) < 65_536) return { host, port: Number(port) };
  throw new InvalidArgumentError('Give a host and a port, such as 127.0.0.1:7390.');
}

function peers(text: string, earlier: object[] = []): object[] {
  const [, key, url] = /^([^+]+\+[^@]+)@(.+)$/.exec(text) ?? [];
  if (url !== undefined) return [...earlier, { key, url: httpUrl(url) }];
  throw new InvalidArgumentError('Give its verifier key and its URL, as NAME+ID+KEY@URL.');
}
