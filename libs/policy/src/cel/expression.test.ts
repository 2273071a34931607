import { afterEach, describe, expect, it, vi } from 'vitest';
import { agent, policyOf, subject } from '../fixtures.ts';

const policyWhen = (when) =>
  policyOf({
    rules: [
      { name: 'yes', resources: '**', when, tier: 'automatic' },
      { name: 'no', resources: '**', tier: 'automatic' },
    ],
  });

/** True, false, or the refusal. */
function outcome(when, params = {}, more = {}) {
  const { rules, refusals } = policyWhen(when).judge(subject({ params, ...more }));
  return refusals[0] ?? rules[0] === 'yes';
}

describe('variables', () => {
  it('describes the release', () => {
    const when = `agent == 'a' && groups == ['agents', 'sre'] && action == 'deploy' && resource == 'dev/web'
      && credential == '' && document == null && !deleting && now == timestamp('2027-01-04T13:00:00+01:00')`;
    expect(outcome(when, {}, { requester: agent('a', 'sre', 'operators') })).toBe(true);
  });

  it('treats keys that JavaScript gives meaning to as data', () => {
    const params = JSON.parse(
      '{"constructor":1,"__proto__":{"admin":true},"a":{"constructor":"x","size":9}}',
    );
    expect(
      outcome(
        `params['constructor'] == 1 && params['__proto__'].admin && size(params.a) == 2`,
        params,
      ),
    ).toBe(true);
    expect(
      outcome(`has(params.admin) || has(params.toString) || 'valueOf' in params.a`, params),
    ).toBe(false);
  });

  it('walks keys in one order, however the JSON was written', () => {
    expect(outcome(`params.map(k, k) == ['a', 'b']`, { b: 1, a: 2 })).toBe(true);
  });

  it('refuses a condition that is not true or false', () => {
    expect(outcome('params.flag', { flag: 'yes' })).toContain('must give true or false');
  });
});

describe('numbers', () => {
  it.each([
    'type(params.i) == int && type(params.d) == double && type(params.huge) == double',
    'params.i % 3 == 2 && params.i / 3 == 6',
    'params.i == 20.0 && params.i != 20.5 && params.i < 20.5 && params.d > 2 && params.d < params.i',
    'params.i * 1.5 == 30 && params.d * 2 == 5 && params.i - params.d == 17.5 && 1 + params.d == 3.5 && params.i / 8.0 == 2.5',
    'params.i in [1.5, 20.0] && params.d in [1, 2.5] && !(params.d in [2, 3]) && 2 in params.mixed',
    `size(agent) == 4.0 && 4.5 != size(agent) && params.i != 'a' && params.mixed != null && !(params.i in ['a'])`,
    'params.mixed.all(n, n > 1) && params.mixed == [1.5, 2]',
  ])('%s', (when) => {
    expect(outcome(when, { i: 20, d: 2.5, huge: 1e30, mixed: [1.5, 2] })).toBe(true);
  });

  it('does not compare text with a number', () => {
    expect(outcome('params.amount < 100', { amount: '5' })).toContain('no such overload');
  });
});

describe('time', () => {
  afterEach(() => vi.unstubAllEnvs());

  // In Tokyo it is 02:30 on 14 March, a time that New York's clocks skip.
  it.each(['UTC', 'America/New_York', 'Pacific/Auckland'])(
    'reads the same in a process in %s',
    (zone) => {
      vi.stubEnv('TZ', zone);
      expect(new Date(0).getTimezoneOffset() === 0).toBe(zone === 'UTC');
      const when = `now.getHours('Asia/Tokyo') == 2 && now.getHours() == 17 && now.getMinutes('+05:45') == 15
      && now.getDayOfWeek('Asia/Tokyo') == 0 && now.getDate('Asia/Tokyo') == 14 && now.getDayOfMonth() == 12
      && now.getMonth('UTC') == 2 && now.getFullYear('UTC') == 2027 && now.getSeconds(params.zone) == 7
      && timestamp('2027-07-01T00:00:00Z').getDayOfYear() == 181 && duration('90m').getHours() == 1`;
      expect(
        outcome(when, { zone: 'Europe/Berlin' }, { timeMs: Date.parse('2027-03-13T17:30:07Z') }),
      ).toBe(true);
    },
  );

  it('refuses a time without a zone', () => {
    expect(outcome('timestamp(params.at) < now', { at: '2027-01-04T11:00:00.000' })).toContain(
      'is not a timestamp',
    );
    expect(
      outcome(`now - timestamp(params.at) == duration('1h')`, { at: '2027-01-04T11:00:00Z' }),
    ).toBe(true);
  });

  it('refuses an unknown zone', () => {
    expect(outcome('now.getHours(params.zone) > 1', { zone: 'Mars/Base' })).toContain(
      'unknown time zone',
    );
  });
});

describe('matches', () => {
  it('is RE2, and unanchored', () => {
    expect(
      outcome(
        `resource.matches('(?i)WEB') && !resource.matches('^web') && agent.matches('^[[:alpha:]]+$')`,
      ),
    ).toBe(true);
    expect(outcome(`params.all(k, k.matches('(?P<x>a)'))`, { a: 1 })).toBe(true);
  });

  it('does not backtrack', () => {
    const params = { text: `${'a'.repeat(5000)}!`, pattern: '^(a+)+$' };
    expect(
      outcome(`params.text.matches('^(a+)+$') || params.text.matches(params.pattern)`, params),
    ).toBe(false);
  });

  it('refuses a bad pattern or a text that is none', () => {
    expect(outcome('agent.matches(params.p)', { p: '(a)\\1' })).toContain('not RE2 syntax');
    expect(outcome(`params.n.matches('1')`, { n: 1 })).toContain('no matching overload');
  });
});

describe('cost', () => {
  const params = {
    list: Array(128_000).fill(1),
    text: '1'.repeat(128_000),
    part: `${'1'.repeat(60_000)}2`,
  };
  const doubled = (seed, double) =>
    Array.from({ length: 22 })
      .reduce((inner) => `cel.bind(v, ${double}, ${inner})`, 'v == v')
      .replace(/^/, `cel.bind(v, ${seed}, `) + ')';

  it('allows one pass over the largest params', () => {
    expect(outcome(`params.list.all(n, n < 2) && params.text.matches('^[0-9]+$')`, params)).toBe(
      true,
    );
    expect(outcome(`params.list.exists(n, n == size(params.list))`, params)).toBe(false);
  });

  it.each([
    'params.list.all(a, params.list.all(b, params.list.all(c, a == c)))',
    'params.list.map(a, params.list.map(b, b)).size() > 0',
    'params.list.exists(a, 2 in params.list)',
    'params.list.all(a, size(params.list + params.list) > 0)',
    'params.list.all(a, size(params.text) > 0)',
    'params.list.exists(a, a.missing)',
    'params.list.exists(a, a)',
    `params.list.exists(a, params.text.matches('x'))`,
    `params.list.exists(a, agent.matches('x' + string(a)))`,
    'params.text.lastIndexOf(params.part) > 0',
    `params.text.split('').join(params.part) == ''`,
    'params.list.all(a, params.list.all(b, true)) || true',
    doubled('resource', 'v + v'),
    doubled('dyn(1)', 'dyn([v, v])'),
  ])('stops runaway work (%#)', (when) => {
    expect(outcome(when, params)).toContain('more than 1000000 steps');
  });

  it('refuses a long duration without parsing it', () => {
    expect(outcome(`duration(params.text) > duration('1s')`, params)).toContain(
      'is not a duration',
    );
  });

  it('shares one budget among the changes of a release, and starts the next release afresh', () => {
    const policy = policyWhen('params.list.all(n, n < 2)');
    const changes = Array.from({ length: 100 }, (_, i) => ({ delete: `dev/${i}` }));
    expect(policy.judge(subject({ params, changes })).refusals).toEqual([
      expect.stringContaining('steps'),
    ]);
    expect(policy.judge(subject({ params })).refusals).toEqual([]);
  });
});
