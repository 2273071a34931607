import { InvalidArgumentError, type Command } from 'commander';
import { define, group } from './define.ts';
import { filePrefix, nonEmpty } from './values.ts';

export function defineSwarmCommands(program: Command): void {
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

function httpUrl(text: string): string {
  if (/^https?:/.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('Give an http or https URL.');
}
