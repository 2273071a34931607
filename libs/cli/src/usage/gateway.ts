import { InvalidArgumentError, type Command } from 'commander';
import { define, prefixOption, waitOption } from './define.ts';
import { nonEmpty, tetherSeconds, variableName } from './values.ts';

export function defineGatewayCommands(program: Command): void {
  define(program, 'mcp', {
    summary: "stand between an MCP client and server, and gate the server's tools",
    details:
      'Speaks MCP on stdio, or over HTTP with --listen. Each tool call is a release: by default, call on PREFIX/TOOL. With --credential, the server runs under a tethered lease and is stopped when that is lost.',
    as: 'demo',
    examples: [
      'aegis mcp --resource dev/files -- mcp-server-filesystem /srv/files',
      'aegis mcp --resource dev/crm --url https://crm.example.com/mcp --credential crm-key --listen 8808',
    ],
    load: async () => (await import('../commands/mcp.ts')).mcp,
  })
    .argument('[server...]', "the server's command and its arguments, after --")
    .addOption(
      prefixOption('--resource', 'the resource that its tools come under').makeOptionMandatory(),
    )
    .option('--config <file>', 'how tools map to actions, resources and params, as YAML', nonEmpty)
    .option('--url <url>', 'a streamable HTTP server, in place of a command', serverUrl)
    .option('--credential <name>', 'the credential to lease for the server', nonEmpty)
    .option('--env <var>', 'the variable in which a command gets it', variableName)
    .option(
      '--header <name>',
      'the header in which a URL gets it (default: Authorization: Bearer)',
      headerName,
    )
    .option('--tether <seconds>', 'how long the gateway may be silent (default: 20)', tetherSeconds)
    .addOption(waitOption('wait this long for people to decide on the lease'))
    .option(
      '--listen <[host:]port>',
      'serve HTTP, by default on 127.0.0.1; port 0 is any free one',
      address,
    )
    .option(
      '--caller <agent>',
      "an agent that may connect; repeatable (default: the gateway's own)",
      each,
    )
    .option('--origin <origin>', 'an Origin header to accept; repeatable (default: none)', each);

  define(program, 'mcp-token', {
    summary: 'print the token with which an agent connects to `aegis mcp --listen`',
    details: "It follows from the agent's key and the prefix, and lasts as long as that key.",
    as: 'demo',
    examples: ['aegis mcp-token --resource dev/crm --as support-bot'],
    load: async () => (await import('../commands/mcp.ts')).token,
  }).addOption(prefixOption('--resource', "the gateway's prefix").makeOptionMandatory());

  define(program, 'notify', {
    summary: 'announce approvals, severs, freezes and rollbacks to a Slack-compatible webhook',
    details:
      'Runs until it is stopped. The URL is a secret, so it comes from AEGIS_WEBHOOK_URL or a file. With that variable set, `aegis up` runs this itself.',
    as: 'admin',
    examples: [
      'aegis notify --as auditor --webhook-file slack.url --public-url https://aegis.example.com',
    ],
    load: async () => (await import('../commands/notify.ts')).notify,
  })
    .option(
      '--webhook-file <file>',
      "a file with the webhook's URL (default: AEGIS_WEBHOOK_URL)",
      nonEmpty,
    )
    .option(
      '--public-url <url>',
      "where people reach the console (default: AEGIS_PUBLIC_URL, or the cell's URL)",
    )
    .option(
      '--bookmark <file>',
      'where it notes how far it has got (default: notifier.json in the folder)',
      nonEmpty,
    )
    .option('--health <[host:]port>', 'answer health checks here', address);
}

function serverUrl(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return text;
  throw new InvalidArgumentError('Give an http or https URL, with no user or password.');
}

function headerName(text: string): string {
  if (/^[\w-]+$/.test(text)) return text;
  throw new InvalidArgumentError("Give a header's name, such as X-Api-Key.");
}

function address(text: string): { host: string; port: number } {
  const [, host = '127.0.0.1', port] = /^(?:\[?([\w.:-]+?)\]?:)?(\d{1,5})$/.exec(text) ?? [];
  if (Number(port) <= 65_535) return { host, port: Number(port) };
  throw new InvalidArgumentError('Give a port or HOST:PORT, such as 8808.');
}

function each(text: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(text)];
}
