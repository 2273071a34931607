import { InvalidArgumentError, type Command } from 'commander';
import { define, group, waitOption } from './define.ts';
import { filePrefix, nonEmpty } from './values.ts';

export function defineSwarmCommands(program: Command): void {
  define(program, 'assess', {
    summary: 'put an image or a text report of an incident to the swarm',
    details:
      'The cell needs a model: AEGIS_MODEL_URL and AEGIS_MODEL at "aegis up". The stages appear on stderr as they happen. With consensus there is a plan, which waits for an officer; without it, the case does.',
    as: 'demo',
    examples: [
      'aegis assess exit.jpg --place "Central station" --time 2027-01-02T08:00:00Z',
      'echo "Water is rising in the underpass." | aegis assess -',
    ],
    load: async () => (await import('../commands/assess.ts')).assess,
  })
    .argument('<file>', 'a JPEG, PNG or WebP image, or UTF-8 text; - for stdin')
    .option('--place <text>', 'where it is', nonEmpty)
    .option('--time <time>', 'when it was seen, with a zone', zonedTime)
    .option('--latitude <degrees>', 'for context such as the weather', degrees)
    .option('--longitude <degrees>', 'likewise', degrees)
    .option('--key <key>', 'an idempotency key: a repeat gives the first case', nonEmpty)
    .addOption(waitOption('wait this long for the swarm').default(900));

  define(program, 'modify', {
    summary: "change the swarm's plan, or write one for a case that has none",
    details:
      'The plan that waited ends. The swarm asks for yours as a new release that carries your signed edit, and that is approved like any other, or at once with --approve.',
    as: 'admin',
    examples: [
      'aegis modify 9f2c41d07be35a6c8d104e7f52b9a3c6 --deployment "Six stewards to the east exit." --approve',
    ],
    load: async () => (await import('../commands/modify.ts')).modify,
  })
    .argument('<id>', "the plan's release, or the case")
    .option('--priority <priority>', 'routine, elevated, urgent or immediate')
    .option('--immediate-action <text>', 'what to do now')
    .option('--deployment <text>', 'who goes where')
    .option('--readiness <text>', 'what stands by')
    .option('--monitoring <text>', 'what to watch')
    .option('--reason <text>', 'a note for the record')
    .option('--approve', 'approve the new plan as well');

  define(program, 'eval', {
    summary: 'compare one model, the roles without Critic, and the swarm on labelled cases',
    details:
      'Needs a model (AEGIS_MODEL_URL and AEGIS_MODEL, or --settings) and no cell. Each trial is added to PREFIX.trials.jsonl as it ends, and the same command resumes from there. The plot is PREFIX.svg.',
    examples: [
      'aegis eval examples/incidents/reports.json --repeats 3',
      'aegis eval examples/incidents/reports.json --sabotage wrong-risk -o wrong-risk',
    ],
    load: async () => (await import('../commands/eval.ts')).evaluate,
  })
    .argument('<file>', 'the labelled cases, as JSON')
    .option('--settings <file>', 'models, limits and context servers, as YAML', nonEmpty)
    .option('--repeats <count>', 'run each case this many times', count, 1)
    .option('--limit <count>', 'take only the first cases', count)
    .option(
      '--sabotage <mode>',
      'incomplete-scene, misleading-context, wrong-risk, agreeable-critic or contradicting-context',
    )
    .option('-o, --output <prefix>', "the start of both files' names", filePrefix, 'aegis-eval');

  const weatherExample = 'aegis context-server weather --url https://api.open-meteo.com';
  const servers = group(
    program,
    'context-server',
    'serve context to the swarm, as an MCP server on stdio',
    weatherExample,
  );
  define(servers, 'weather', {
    summary: 'the weather at a place and time, from Open-Meteo',
    details: 'Sends OPEN_METEO_API_KEY, if that is set.',
    examples: [weatherExample],
    load: async () => (await import('../commands/context-server.ts')).weather,
  }).requiredOption('--url <url>', 'the base URL of an Open-Meteo API', httpUrl);
  define(servers, 'history', {
    summary: "how similar releases ended, from the cell's own history",
    as: 'admin',
    examples: ['aegis context-server history --dir /var/lib/aegis --as auditor'],
    load: async () => (await import('../commands/context-server.ts')).history,
  });
}

function count(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, such as 3.');
}

function degrees(text: string): number {
  if (/^[+-]?\d{1,3}(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give decimal degrees, such as -33.87.');
}

/** Seconds may be left out. The zone is kept, since the local hour is evidence too. */
function zonedTime(text: string): string {
  const [, day, minute, second = ':00', zone] =
    /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)$/.exec(text) ?? [];
  if (day && minute && zone) return `${day}T${minute}${second}${zone}`;
  throw new InvalidArgumentError(
    'Give a time with its zone, such as 2027-01-02T08:00Z or 2027-01-02T09:00+01:00.',
  );
}

function httpUrl(text: string): string {
  if (/^https?:/.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('Give an http or https URL.');
}
