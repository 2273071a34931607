import { canonicalJson } from '@aegis/evidence';
import { describeScope, type Restriction, type Scope } from '@aegis/protocol';
import { askFor, type WaitFlags } from '../asking.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { scopeOf } from '../scope.ts';
import type { Result } from '../terminal/output.ts';
import { styled } from '../terminal/text.ts';
import { exitCodeOf, nextSteps, outcomeLines, releaseJson } from '../views/outcome.ts';
import { restrictionLines } from '../views/restrictions.ts';

interface Flags extends WaitFlags {
  prefix?: string;
  scope?: string;
  agent?: string;
  hold?: string[];
  all?: true;
}

type Choice = (restriction: Restriction) => boolean;

const KINDS = {
  unfreeze: { list: 'freezes', noun: 'freeze' },
  lift: { list: 'holds', noun: 'hold' },
} as const;

export function unfreeze(context: Context, flags: Flags): Promise<Result> {
  const choice = flags.all ? undefined : withScope(scopeOf(flags.prefix, flags.agent));
  return resume(context, 'unfreeze', choice, flags);
}

export function lift(context: Context, flags: Flags): Promise<Result> {
  const { scope, agent, hold } = flags;
  if (hold) return resume(context, 'lift', ({ id }) => hold.includes(id), flags);
  const choice = (scope ?? agent) === undefined ? undefined : withScope(scopeOf(scope, agent));
  return resume(context, 'lift', choice, flags);
}

/** Exactly that scope, so that nobody ends a colleague's narrower stop by accident. */
function withScope(wanted: Scope): Choice {
  return ({ scope }) => canonicalJson(scope) === canonicalJson(wanted);
}

/** Ends the chosen freezes or holds, or all of them, and says what is left of both. */
function resume(
  context: Context,
  verb: keyof typeof KINDS,
  choice: Choice | undefined,
  flags: WaitFlags,
): Promise<Result> {
  const { list, noun } = KINDS[verb];
  return withClient(context, async ({ controls }) => {
    const before = await controls.list();
    const chosen = choice ? before[list].filter(choice) : before[list];
    const ids = chosen.map(({ id }) => id);
    const release =
      ids.length > 0
        ? await askFor(context, flags, (options) => controls[verb](ids, options))
        : undefined;
    const changed = release?.outcome === 'permitted';
    const { freezes, holds } = changed ? await controls.list() : before;
    const scopes = [...new Set(chosen.map(({ scope }) => describeScope(scope)))].join('; ');
    return {
      json: {
        ...(release && releaseJson(release)),
        changed,
        ended: changed ? ids : [],
        frozen: freezes.length > 0,
        freezes,
        holds,
      },
      text: [
        ...(release
          ? [
              ...outcomeLines(release, styled('bold', `end the ${noun} on ${scopes}`)),
              ...nextSteps(context, release),
            ]
          : [`There is no ${before[list].length > 0 ? 'such ' : ''}${noun}; nothing was changed.`]),
        ...restrictionLines(`Still frozen, until: ${context.suggest('unfreeze --all')}`, freezes),
        ...restrictionLines(`Still held, until: ${context.suggest('lift')}`, holds),
      ],
      exitCode: release && exitCodeOf(release),
    };
  });
}
