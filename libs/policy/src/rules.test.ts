import { describe, expect, it } from 'vitest';
import { agent, operator, policyOf, subject } from './fixtures.ts';

const allow = (name, resources, more = {}) => ({ name, resources, tier: 'automatic', ...more });
const deny = (name, resources, more = {}) => ({ name, resources, deny: 'no', ...more });
const rules = (...list) => policyOf({ rules: list });
const tierNames = (judgement) => judgement.tiers.map((tier) => tier.name);

describe('judge', () => {
  it('refuses what no rule matches, under the built-in tier', () => {
    expect(rules(allow('prod', 'prod/**')).judge(subject())).toMatchObject({
      rules: [],
      refusals: ['no rule lets "demo" do "deploy" on "dev/web"'],
      tiers: [
        {
          name: 'refused',
          lenses: ['policy'],
          approvals: 1,
          veto: ['policy'],
          people: 0,
          expiresMs: 30_000,
        },
      ],
    });
  });

  it('takes the first match in the file, however narrow the later ones are', () => {
    const [narrow, broad, wild] = [
      allow('narrow', 'dev/web'),
      allow('broad', 'dev/**'),
      deny('wild', '*/web'),
    ];
    expect(rules(wild, narrow, broad).judge(subject()).refusals).toEqual([
      'rule "wild" refuses "deploy" on "dev/web": no',
    ]);
    expect(rules(broad, wild, narrow).judge(subject()).rules).toEqual(['broad']);
    expect(rules(narrow, broad, wild).judge(subject()).rules).toEqual(['narrow']);
  });

  it.each([
    ['deployer-*', agent('deployer-7'), true],
    ['deployer-*', agent('a-deployer-7'), false],
    ['group:sre', agent('a', 'sre'), true],
    ['group:sre', agent('sre'), false],
    ['group:agents', agent('a'), true],
    ['group:agents', operator('a', 'agents'), false],
    ['group:operators', operator('a'), true],
    ['group:operators', agent('a', 'operators'), false],
    ['group:operators', agent('group:operators'), false],
  ])('matches who: %s against %j: %s', (who, requester, matches) => {
    expect(rules(allow('r', '**', { who })).judge(subject({ requester })).rules).toEqual(
      matches ? ['r'] : [],
    );
  });

  it('matches actions by wildcard', () => {
    const policy = rules(allow('reads', '**', { actions: ['get_*', 'list'] }));
    const allowed = (action) => policy.judge(subject({ action })).refusals.length === 0;
    expect(['get_user', 'list', 'listing', 'forget_user'].filter(allowed)).toEqual([
      'get_user',
      'list',
    ]);
  });

  it('moves on when a condition is false, and refuses when it fails', () => {
    const policy = rules(
      allow('small', '**', { when: 'params.amount < 100' }),
      allow('rest', '**'),
    );
    expect(policy.judge(subject({ params: { amount: 5 } })).rules).toEqual(['small']);
    expect(policy.judge(subject({ params: { amount: 500 } })).rules).toEqual(['rest']);
    expect(policy.judge(subject()).refusals).toEqual([
      'rule "small" refuses "deploy" on "dev/web": "when" could not be evaluated: No such key: amount',
    ]);
  });

  it('names the rules that only their condition kept from matching', () => {
    expect(rules(allow('small', '**', { when: false })).judge(subject()).refusals[0]).toContain(
      '"when" is false in "small"',
    );
  });

  it('gives the message of every unmet requirement, and never falls through', () => {
    const require = [
      { check: 'has(params.ticket)', message: 'needs a ticket' },
      { check: 'true', message: 'unseen' },
      { check: 'has(params.owner)', message: 'needs an\nowner' },
    ];
    const policy = rules(allow('strict', '**', { require }), allow('rest', '**'));
    expect(policy.judge(subject()).refusals.map((text) => text.split(': ')[1])).toEqual([
      'needs a ticket',
      'needs an owner',
    ]);
    expect(policy.judge(subject({ params: { ticket: 1, owner: 'x' } })).refusals).toEqual([]);
  });

  it('takes credentials from the rule for the resource alone', () => {
    const policy = rules(
      allow('dev', 'dev/**', { credentials: 'token' }),
      allow('logs', 'logs/**'),
    );
    const ask = (resource, credential, changed) =>
      policy.judge(subject({ resource, credential, changes: [{ delete: changed }] })).refusals;
    expect(ask('dev/a', 'token', 'logs/a')).toEqual([]);
    expect(ask('logs/a', 'token', 'dev/a')).toEqual([
      expect.stringContaining('"token" (allowed: none)'),
    ]);
    expect(ask('dev/a', 'root', 'dev/a')).toEqual([
      expect.stringContaining('"root" (allowed: token)'),
    ]);
  });

  it('judges every changed name by its own rule', () => {
    const policy = rules(
      deny('vault', 'dev/vault/**'),
      allow('db', 'dev/db', { tier: 'reviewed' }),
      allow('dev', 'dev/**'),
    );
    const change = (...names) =>
      policy.judge(
        subject({ resource: 'dev', changes: names.map((set) => ({ set, document: 1 })) }),
      );
    expect(change('dev/a', 'dev/db', 'dev/b').rules).toEqual(['dev', 'db']);
    expect(tierNames(change('dev/a', 'dev/db', 'dev/b'))).toEqual(['automatic', 'reviewed']);
    expect(tierNames(change('dev/db', 'dev/vault/key'))).toEqual(['refused']);
    expect(change('prod/a').refusals).toEqual(['no rule lets "demo" do "deploy" on "prod/a"']);
  });

  it('binds document and deleting to each change, even two changes of one name', () => {
    const require = { check: '!deleting && document.replicas <= 3', message: 'too many' };
    const policy = rules(allow('dev', 'dev/**', { require }));
    const refusals = (...changes) => policy.judge(subject({ changes })).refusals;
    const set = (name, replicas) => ({ set: name, document: { replicas } });
    expect(refusals(set('dev/web', 3), set('dev/db', 1))).toEqual([]);
    expect(refusals(set('dev/web', 3), set('dev/db', 4))).toEqual([
      expect.stringContaining('dev/db'),
    ]);
    expect(refusals(set('dev/web', 3), set('dev/web', 4))).toHaveLength(1);
    expect(refusals({ delete: 'dev/web' })).toEqual([expect.stringContaining('too many')]);
  });

  it.each(['**', '*/policy', 'aegi*/**', '**/policy', '**/aegis/**'])(
    'keeps the configuration from %s',
    (pattern) => {
      expect(
        rules(allow('r', [pattern, 'aegis/agents/*'])).judge(subject({ resource: 'aegis/policy' }))
          .rules,
      ).toEqual([]);
    },
  );

  it('refuses a name that climbs out of its prefix', () => {
    expect(
      rules(allow('dev', 'dev/**')).judge(subject({ changes: [{ delete: 'dev/../prod' }] }))
        .refusals,
    ).toEqual([expect.stringContaining('".." segment')]);
  });

  it('keeps refusals few, short and printable', () => {
    const policy = rules(allow('r', '**', { when: 'params[params.key] == 1' }));
    const changes = Array.from({ length: 50 }, (_, i) => ({ delete: `dev/${i}` }));
    const { refusals } = policy.judge(
      subject({ changes, params: { key: `\x1b[2J\u202e${'😀'.repeat(900)}` } }),
    );
    expect(refusals).toHaveLength(10);
    for (const refusal of refusals) expect(refusal).toMatch(/^\P{C}+$/u);
    expect(Math.max(...refusals.map((text) => text.length))).toBe(499);
  });
});

describe('tiers', () => {
  const tierOf = (settings) =>
    policyOf({
      tiers: { automatic: settings, reviewed: { people: 1 } },
      rules: [allow('r', '**')],
    }).judge(subject()).tiers[0];

  it('fills in defaults', () => {
    expect(tierOf(null)).toMatchObject({
      lenses: ['policy', 'limits', 'risk'],
      approvals: 3,
      veto: ['policy', 'limits'],
      people: 0,
      escalate: undefined,
      expiresMs: 30_000,
      permitMs: 300_000,
    });
    expect(tierOf({ lenses: ['limits', 'risk'], escalate: 'reviewed' })).toMatchObject({
      approvals: 2,
      veto: ['limits'],
      escalate: { name: 'reviewed', people: 1, expiresMs: 3_600_000 },
    });
  });

  it('takes what is written', () => {
    expect(
      tierOf({ approvals: 1, veto: [], people: 2, expires: '30d', permit: '90s' }),
    ).toMatchObject({
      approvals: 1,
      veto: [],
      people: 2,
      expiresMs: 2_592_000_000,
      permitMs: 90_000,
    });
  });

  it('counts only operators as people', () => {
    const voters = [operator('a', 'sre'), operator('b'), agent('c', 'sre', 'operators')];
    expect(voters.map(tierOf({ approvers: 'group:sre' }).mayApprove)).toEqual([true, false, false]);
    expect(voters.map(tierOf({}).mayApprove)).toEqual([true, true, false]);
  });
});

describe('sensitiveParams', () => {
  const policy = rules(
    allow('first', 'dev/**', { sensitive: ['email', 'constructor'] }),
    deny('later', 'dev/**', { when: false, sensitive: ['phone', 'email'] }),
    allow('other-agent', 'dev/**', { who: 'other', sensitive: 'note' }),
    allow('crm', 'crm/**', { sensitive: 'address' }),
  );
  const params = { email: 'a', phone: null, note: 'c', address: 'd' };

  it('gathers the params present from every matching rule', () => {
    expect(policy.sensitiveParams(subject({ params }))).toEqual(['email', 'phone']);
  });

  it('includes the rules of changed names', () => {
    expect(policy.sensitiveParams(subject({ params, changes: [{ delete: 'crm/1' }] }))).toContain(
      'address',
    );
  });
});

describe('mayRead', () => {
  const policy = rules(
    deny('hidden', 'dev/hidden/**'),
    deny('some-actions', 'dev/a', { actions: 'delete' }),
    deny('sometimes', 'dev/b', { when: 'deleting' }),
    deny('someone', 'dev/c', { who: 'other' }),
    allow('dev', 'dev/**', { actions: 'deploy', when: false }),
    deny('too-late', 'dev/d'),
    allow('theirs', '**', { who: 'other' }),
  );
  const names = ['dev/hidden/x', 'dev/a', 'dev/b', 'dev/c', 'dev/d', 'prod/a', 'aegis/policy'];
  const readable = (reader) => names.filter((name) => policy.mayRead(reader, name));

  it('follows allowing rules and earlier outright denials', () => {
    expect(readable(agent('demo'))).toEqual(['dev/a', 'dev/b', 'dev/c', 'dev/d']);
    expect(readable(agent('other'))).toEqual(['dev/a', 'dev/b', 'dev/d', 'prod/a']);
  });

  it('lets operators read everything', () => {
    expect(readable(operator('admin'))).toEqual(names);
  });
});
