import * as z from 'zod';
import { toMillionths } from '../amount.ts';
import { AMOUNT, BUDGET_KEY, CONDITION } from '../cel/purposes.ts';
import { compileChangeWindow, DAYS, type ChangeWindow } from '../change-window.ts';
import { DAY_MS } from '../duration.ts';
import type { Limit } from '../limits.ts';
import { anyOf, compileResourcePattern, compileWho, compileWildcard } from '../patterns.ts';
import type { Rule } from '../rules.ts';
import type { Selector } from '../selector.ts';
import { quote } from '../text.ts';
import { BUILT_IN_LENSES, LENSES, type TierSettings } from '../tiers.ts';
import { compileZone } from '../zone.ts';
import {
  duration,
  expression,
  list,
  mapping,
  message,
  name,
  oneOf,
  section,
  timeOfDay,
  wholeNumber,
  word,
} from './fields.ts';

type RuleSettings = Omit<Rule, 'tier'> & { tier?: string | undefined };

export interface PolicyFile {
  tiers: Record<string, TierSettings>;
  rules: RuleSettings[];
  limits: Limit[];
  risk: { burst: number; reach: number; raise_at: number };
}

/** Checks and compiles each value. `outline.ts` checks how the values fit together. */
export function policySchema(
  tierNames: readonly string[],
  registered?: readonly string[],
): z.ZodType<PolicyFile> {
  const tierName = oneOf('tier', tierNames);
  const lens = registered ? oneOf('lens', [...BUILT_IN_LENSES, ...registered]) : name();
  const risk = mapping({
    burst: wholeNumber(1).default(600),
    reach: wholeNumber(1).default(50),
    raise_at: wholeNumber(1, 3).default(2),
  });
  return mapping({
    version: z.literal(1, 'the file needs "version: 1"'),
    tiers: section(z.record(z.string(), section(tierSchema(tierName, lens), {})), {}),
    rules: section(z.array(ruleSchema(tierName)), []),
    limits: section(z.array(limitSchema()), []),
    risk: section(risk, {}),
  });
}

function tierSchema(tierName: z.ZodType<string>, lens: z.ZodType<string>): z.ZodType<TierSettings> {
  return mapping({
    lenses: list(lens, 1).default(LENSES),
    approvals: wholeNumber(1).optional(),
    veto: list(lens).optional(),
    people: wholeNumber(0).default(0),
    approvers: principals(),
    escalate: tierName.optional(),
    expires: duration(30).optional(),
    permit: duration(30).optional(),
    renew: duration(30).optional(),
  });
}

function ruleSchema(tierName: z.ZodType<string>): z.ZodType<RuleSettings> {
  return mapping({
    ...selectorShape(),
    require: list(mapping({ check: expression(CONDITION), message: message() })).default([]),
    credentials: list(name()).default([]),
    sensitive: list(name()).default([]),
    tier: tierName.optional(),
    deny: message().optional(),
    observe: z.boolean('must be true or false').default(false),
  }).superRefine(({ when, require, sensitive }, context) => {
    const read = [when, ...require.map(({ check }) => check)].flatMap((cel) => cel?.params ?? []);
    for (const param of sensitive.filter((marked) => read.includes(marked))) {
      const problem = `${quote(param)} travels as an attachment, so this rule's conditions cannot read it`;
      context.addIssue({ code: 'custom', path: ['sensitive'], message: problem });
    }
  });
}

function limitSchema(): z.ZodType<Limit> {
  return mapping({
    ...selectorShape(),
    per: expression(BUDGET_KEY).optional(),
    sum: expression(AMOUNT).optional(),
    max: z.number().positive('must be more than zero').transform(toMillionths).optional(),
    window: duration(366).optional(),
    during: changeWindowSchema().optional(),
  });
}

function selectorShape(): { [Key in keyof Selector]-?: z.ZodType<Selector[Key]> } {
  return {
    name: name(),
    who: principals(),
    actions: list(word(String), 1)
      .default(['*'])
      .transform((patterns) =>
        Object.assign(anyOf(patterns.map(compileWildcard)), {
          all: patterns.some((pattern) => /^\*+$/.test(pattern)),
        }),
      ),
    resources: list(word(compileResourcePattern), 1),
    when: expression(CONDITION).optional(),
  };
}

function principals(): z.ZodType<Selector['who']> {
  return list(word(compileWho), 1).prefault('*').transform(anyOf);
}

function changeWindowSchema(): z.ZodType<ChangeWindow> {
  return mapping({
    days: list(oneOf('day', DAYS), 1).default(DAYS),
    from: timeOfDay().default(0),
    to: timeOfDay().default(DAY_MS),
    zone: word(compileZone).prefault('UTC'),
  })
    .refine(({ from }) => from < DAY_MS, { path: ['from'], error: 'must be before 24:00' })
    .refine(({ from, to }) => from !== to, {
      path: ['to'],
      error: 'must differ from "from"; leave both out for whole days',
    })
    .transform(({ days, from, to, zone }) =>
      compileChangeWindow({ days, fromMs: from, toMs: to, offsetAt: zone }),
    );
}
