import { InvalidArgumentError, Option, type Command } from 'commander';
import { define, prefixOption, waitOption } from './define.ts';
import { nonEmpty, releaseIds, revision } from './values.ts';

const POINTS =
  'A point is a revision, a tag, or a time: 2027-01-02T14:05:00+01:00, "2027-01-02 14:05" (UTC) or "10m ago".';
const OUTCOMES = ['permitted', 'denied', 'expired', 'cancelled', 'pending'];
const UNDER_PREFIX = 'only resources at or under this name';

export function defineHistoryCommands(program: Command): void {
  defineReading(program);
  defineQuerying(program);
  defineReturning(program);
}

function defineReading(program: Command): void {
  define(program, 'state', {
    summary: "show each resource's last permitted document",
    details: POINTS,
    as: 'admin',
    examples: [
      'aegis state',
      'aegis state --at "10m ago" --prefix prod --json',
      'aegis state --watch --after 12',
    ],
    load: async () => (await import('../commands/state.ts')).state,
  })
    .option('--at <point>', 'as it was then')
    .addOption(prefixOption('--prefix', UNDER_PREFIX))
    .addOption(
      new Option(
        '--watch',
        'print each verified revision as a line of JSON, until stopped',
      ).conflicts('at'),
    )
    .option('--after <revision>', 'with --watch: resume after this revision', revision)
    .option('--epoch <number>', 'with --after: the epoch that came with that revision', revision);

  define(program, 'diff', {
    summary: 'show what differs between two points',
    details: POINTS,
    as: 'admin',
    examples: ['aegis diff "10m ago"', 'aegis diff known-good 14 --prefix prod'],
    load: async () => (await import('../commands/history.ts')).diff,
  })
    .argument('<from>', 'a point')
    .argument('[to]', 'another (default: now)')
    .addOption(prefixOption('--prefix', UNDER_PREFIX));
}

function defineQuerying(program: Command): void {
  define(program, 'log', {
    summary: "list past releases, or a resource's versions, newest first",
    details: 'An agent sees only its own releases. Open ones are listed with --outcome pending.',
    as: 'admin',
    examples: [
      'aegis log --agent deployer --outcome denied --since "1h ago"',
      'aegis log --resource prod --follow --json',
      'aegis log prod/web',
    ],
    load: async () => (await import('../commands/log.ts')).log,
  })
    .argument('[resource]', 'list the versions of this resource instead')
    .option('--agent <name>', "only this agent's", nonEmpty)
    .addOption(prefixOption('--resource', UNDER_PREFIX))
    .option('--action <name>', 'only this action', nonEmpty)
    .addOption(new Option('--outcome <outcome>', 'only this outcome').choices(OUTCOMES))
    .option('--since <time>', 'those that ended at or after this time')
    .option('--until <time>', 'those that ended before this time')
    .option(
      '--limit <count>',
      'at most this many (default: 50; with --follow, 10 past ones)',
      limit,
    )
    .option('--before <cursor>', 'the page before this cursor', cursor)
    .option('--after <cursor>', 'those after this cursor, oldest first', cursor)
    .addOption(
      new Option('--follow', 'print each release as it ends, until stopped').conflicts([
        'before',
        'until',
      ]),
    );

  define(program, 'sql', {
    summary: 'query the history with one read-only SELECT',
    details:
      "The dialect is ClickHouse's. The tables are releases, reported_releases, reports, records, changes, leases, lease_events and controls.",
    as: 'admin',
    examples: ["aegis sql 'SELECT agent, outcome, count() FROM releases GROUP BY ALL'"],
    load: async () => (await import('../commands/sql.ts')).sql,
  }).argument('<query>', 'the SELECT', nonEmpty);
}

function defineReturning(program: Command): void {
  define(program, 'tag', {
    summary: 'name a revision, for good',
    details: POINTS,
    as: 'admin',
    examples: ['aegis tag known-good', 'aegis tag before-sale --at "1h ago"'],
    load: async () => (await import('../commands/history.ts')).tag,
  })
    .argument('<name>', 'starts with a letter')
    .option('--at <point>', 'the revision to name (default: the present one)')
    .addOption(waitOption());

  define(program, 'rollback', {
    summary: 'return the state to an earlier point, or undo some releases',
    details: `Shows the plan, then asks. The scope stays held until "aegis lift". ${POINTS}`,
    as: 'admin',
    examples: [
      'aegis rollback --to known-good --scope prod --dry-run',
      'aegis rollback --agent deployer --since "30m ago" --yes',
    ],
    load: async () => (await import('../commands/rollback.ts')).rollback,
  })
    .addOption(new Option('--to <point>', 'return to this point').conflicts(['agent', 'since']))
    .addOption(prefixOption('--scope', UNDER_PREFIX))
    .option('--agent <name>', "undo only this agent's changes", nonEmpty)
    .option('--since <point>', 'with --agent: those after this point')
    .addOption(
      new Option('--release <id...>', 'undo only these releases')
        .argParser(releaseIds)
        .conflicts(['to', 'scope', 'agent', 'since']),
    )
    .option('--dry-run', 'show the plan, and change nothing')
    .option('--yes', 'do not ask')
    .addOption(waitOption());
}

function limit(text: string): number {
  if (/^[1-9]\d{0,4}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number from 1 to 99999.');
}

function cursor(text: string): number {
  if (/^\d{1,16}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('A cursor is a whole number, as the last page gave it.');
}
