import type { WitnessStatus } from '@aegis/cell';
import { EXIT } from '../errors.ts';
import type { Result } from '../terminal/output.ts';
import { facts, indent, styled, type Fact, type Style } from '../terminal/text.ts';
import { countOf, formatDeadline } from '../terminal/units.ts';

const STATES: Record<WitnessStatus['state'], [title: string, Style, exitCode: number]> = {
  following: ['✓ following', 'green', EXIT.done],
  quiet: ['✓ quiet', 'green', EXIT.done],
  unfed: ['! unfed', 'yellow', EXIT.unavailable],
  unreachable: ['! unreachable', 'yellow', EXIT.unavailable],
  refused: ['! refused', 'yellow', EXIT.unavailable],
  stopped: ['! stopped', 'yellow', EXIT.unavailable],
  alarm: ['✗ ALARM', 'red', EXIT.denied],
};

export function witnessResult(status: WitnessStatus): Result {
  const { state, reason, alarm, last_message_at, invalid_messages } = status;
  const [title, style, exitCode] = STATES[state];
  const invalid = invalid_messages > 0 ? `, ${invalid_messages} of them invalid` : '';
  const unlessNone = (count: number): string | undefined => (count ? String(count) : undefined);
  return {
    json: status,
    exitCode,
    text: [
      [styled(style, title), reason === undefined ? '' : `  ${reason}`],
      ...indent(
        facts([
          ...(alarm ? alarmFacts(alarm) : []),
          ['copy', countOf(status.messages, 'message') + invalid],
          ['last grew', last_message_at && formatDeadline(last_message_at)],
          ['cosigned', `${countOf(status.cosigned, 'message')}, in ${status.checkpoint_file}`],
          ['peers', ...status.peers.map(({ name, problem = 'ok' }) => `${name}: ${problem}`)],
          ['restores', unlessNone(status.restores)],
          ['cleared alarms', unlessNone(status.cleared_alarms)],
          ['serves', status.url],
          ['verifier key', status.verifier_key],
          ["cell's log key", status.log_key],
        ]),
      ),
      ...(alarm
        ? ['', "Nothing more is cosigned. Keep this folder, and tell the cell's auditors."]
        : []),
    ],
  };
}

function alarmFacts({ raised_at, theirs, evidence }: NonNullable<WitnessStatus['alarm']>): Fact[] {
  const first = theirs?.first_difference;
  return [
    ['raised', formatDeadline(raised_at)],
    ['differs from', first ? `message ${first}` : undefined],
    [
      "cell's version",
      theirs ? countOf(theirs.messages, 'message') : 'not fetched yet',
      theirs?.fault,
    ],
    ['evidence', evidence],
  ];
}
