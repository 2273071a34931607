import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { problemsIn, subject } from '../fixtures.ts';
import { compilePolicy, STARTER_POLICY } from '../index.ts';

const HEAD = 'version: 1\ntiers:\n  automatic:\n';
const tier = (line) => `${HEAD}    ${line}\n`;
const rule = (line) =>
  `${HEAD}rules:\n  - name: r\n    resources: dev/**\n    tier: automatic\n    ${line}\n`;
const entry = (section, fields) => `${HEAD}${section}:\n  - { name: x, ${fields} }\n`;
const limit = (fields) => entry('limits', `resources: a, ${fields}`);
const report = (source) =>
  problemsIn(source).map(({ line, column, message }) => `${line}:${column} ${message}`);

describe('mistakes', () => {
  it.each([
    ['', '1:1 version: the file needs "version: 1"'],
    ['version: 2', '1:10 version: the file needs'],
    ['hello', '1:1 the file: must be a mapping'],
    ['version: 1\nrule: []', '2:1 unknown key "rule"; did you mean "rules"?'],
    ['version: 1\nversion: 1', '2:1 duplicate key "version"'],
    ['version: 1\n---\nversion: 1', '2:1 the file must be one YAML document'],
    ['version: 1\nrisk: { raise_at: 4 }', '2:19 raise_at: must be a whole number, from 1 to 3'],
    ['version: 1\nrisk: { raiseAt: 1 }', '2:9 unknown key "raiseAt"; did you mean "raise_at"?'],
    ['version: 1\ntiers: { refused: {} }', '2:10 refused: this tier is built in'],
    ['version: 1\ntiers: { __proto__: {} }', '2:10 "__proto__" cannot be a key'],
    [tier('lenses: [policy, rsik]'), '4:22 lenses: unknown lens "rsik"; did you mean "risk"?'],
    [tier('lenses: [risk, risk]'), '4:20 lenses: the lens is listed twice'],
    [tier('lenses: [frad]'), '4:14 lenses: unknown lens "frad"; did you mean "fraud"?'],
    [
      tier('{ lenses: swarm, veto: [swarm] }'),
      '4:29 veto: the swarm has no veto: what it does not approve goes to a person',
    ],
    [
      tier('{ lenses: [risk, swarm], approvals: 2 }'),
      '4:30 approvals: cannot be more than the number of lenses besides the swarm, 1',
    ],
    [tier('lenses: []'), '4:13 lenses: the list cannot be empty'],
    [
      tier('{ lenses: policy, veto: [risk] }'),
      '4:30 veto: "risk" is not one of this tier\'s lenses',
    ],
    [tier('approvals: 4'), '4:5 approvals: cannot be more than the number of lenses, 3'],
    [tier('approvals: 0'), '4:16 approvals: must be a whole number, 1 or more'],
    [tier('people: 0.5'), '4:13 people: must be a whole number'],
    [tier('escalate: automatic'), '4:5 escalate: forms a cycle: automatic -> automatic'],
    [
      tier('escalate: constructor'),
      '4:15 escalate: unknown tier "constructor"; use one of automatic',
    ],
    [tier('expires: 30'), '4:14 expires: "30" is not a duration'],
    [tier('expires: 31d'), '4:14 expires: must be more than zero and at most 30d'],
    [tier('permit: 0s'), '4:13 permit: must be more than zero'],
    [
      entry('rules', 'resources: a, tier: automatc'),
      '5:36 tier: unknown tier "automatc"; did you mean "automatic"?',
    ],
    [entry('rules', 'tier: automatic'), '5:5 resources: is required'],
    [entry('rules', 'resources: a'), '5:5 rules: a rule needs exactly one of'],
    [entry('rules', 'resources: a, deny: x, credentials: c'), '5:39 credentials: has no effect'],
    [entry('rules', 'resources: a, deny: true'), '5:36 deny: must be text'],
    [entry('rules', 'resources: dev**, deny: x'), '5:27 resources: ** must be a whole segment'],
    [entry('rules', 'resources: dev/, deny: x'), 'empty segment'],
    [rule('deny: x'), '5:5 rules: a rule needs exactly one of'],
    [rule('who:'), 'who: has no value'],
    [rule('when:'), 'when: has no value'],
    [rule('who: []'), '8:10 who: the list cannot be empty'],
    [rule('who: a, b'), '8:10 who: write several as a list: [a, b]'],
    [rule('who: groups:sre'), 'neither a name nor group:NAME'],
    [rule('who: [group: sre]'), '8:11 who: must be text'],
    [rule("credentials: '*'"), 'takes no wildcard'],
    [rule('when: parms.a == 1'), '8:11 when: unknown variable "parms"; did you mean "params"?'],
    [
      rule('when: "deleting && agent > 1"'),
      '8:24 when: invalid CEL: no such overload: string > int',
    ],
    [rule('when: |\n      deleting &&'), 'when: invalid CEL'],
    [rule('when: agent'), 'must give true or false, but its type is string'],
    [rule("when: agent.matches('(?=a)')"), '8:25 when: "(?=a)" is not RE2 syntax'],
    [rule("when: now.getHours('Berlin') > 1"), '8:24 when: unknown time zone "Berlin"'],
    [rule("when: now > timestamp('2027-01-01')"), 'is not a timestamp'],
    [rule('when: bytes(agent).json().a'), 'json() is not available'],
    [rule(`when: ${'('.repeat(99)}true${')'.repeat(99)}`), 'Exceeded maxDepth'],
    [
      rule('when: has(params.email)\n    sensitive: email'),
      '9:16 sensitive: "email" travels as an attachment',
    ],
    [rule('require: [{ check: deleting }]'), '8:15 message: is required'],
    [limit('max: 0, window: 1h'), '5:35 max: must be more than zero'],
    [limit('max: .inf, window: 1h'), '5:35 max: must be a number'],
    [limit('max: 5'), 'needs both "max" and "window"'],
    [limit('who: a'), 'a limit needs'],
    [limit('max: 5, window: 1h, sum: agent'), 'must give a number'],
    [limit('during: { days: monday }'), 'did you mean "mon"?'],
    [limit('during: { from: 9am }'), 'not a time of day'],
    [limit('during: { to: 24:01 }'), 'not a time of day'],
    [limit('during: { from: 09:00, to: 09:00 }'), 'must differ'],
    [limit('during: { zone: Europe/Berln }'), 'unknown time zone'],
  ])('reports mistake %#', (source, expected) => {
    expect(report(source)).toEqual([expect.stringContaining(expected)]);
  });

  it('lists them all at once, in order', () => {
    const source = `version: 1
tiers:
  a: { escalate: b, expires: soon }
  b: { escalate: a }
rules:
  - { name: r, resources: x, tier: c, wen: true }
  - { name: r, resources: x, tier: a, tier: a, when: 1 + }
limits:
  - { name: l, resources: x, max: -1, window: 1h }
  - { name: l, resources: x, during: {} }`;
    expect(problemsIn(source).map(({ line }) => line)).toEqual([3, 3, 4, 6, 6, 7, 7, 7, 9, 10]);
    expect(() => compilePolicy(source)).toThrow(
      /^line 3: escalate: forms a cycle: a -> b -> a\nline 3: /,
    );
  });

  it('meets a mangled file with a PolicyError or a working policy, nothing else', () => {
    const full = STARTER_POLICY.replace(/^( *)#> /gm, '$1')
      .replace(/ *#.*/g, '')
      .replace(/\n+/g, '\n');
    const junk = fc.constantFrom(
      ...'\n\t :-[]{}*&!?|>"\'#,%@0',
      '',
      'null',
      '*a',
      '&a ',
      '? ',
      '<<: ',
    );
    fc.assert(
      fc.property(fc.nat(full.length), fc.nat(12), junk, (at, cut, text) => {
        const source = full.slice(0, at) + text + full.slice(at + cut);
        const problems = problemsIn(source);
        for (const { line, column } of problems) expect(Math.min(line, column)).toBeGreaterThan(0);
        if (problems.length === 0)
          expect(compilePolicy(source).judge(subject()).tiers).toHaveLength(1);
      }),
      { seed: 1, numRuns: 200 },
    );
  }, 30_000);
});

describe('files as people save and type them', () => {
  it.each([
    ['a BOM', (text) => `\ufeff${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['CR', (text) => text.replaceAll('\n', '\r')],
    ['trailing space', (text) => text.replaceAll('\n', ' \t\n')],
    ['no last newline', (text) => text.trimEnd()],
  ])('reads a file with %s like a clean one', (_, save) => {
    expect(compilePolicy(save(STARTER_POLICY)).judge(subject()).rules).toEqual(['dev']);
    for (const broken of ['versio: 1', rule('when: parms.a')])
      expect(report(save(broken))).toEqual(report(broken));
  });

  it.each([
    ['version: 1\ntiers:\n\tautomatic: {}', '3:1 the line is indented with a tab'],
    ['version: 1\ntiers:\n\u00a0\u00a0automatic: {}', '3:1 the line is indented with a no-break'],
    [Buffer.from('\ufeffversion: 1', 'utf16le').toString(), 'save it as UTF-8'],
    [rule('who: “admin”'), '8:10 who: use straight quotes'],
    [rule('when: agent == ‘admin’'), 'use straight quotes'],
    [rule('who: ad\u200bmin'), 'unseen U+200B'],
    [rule('actions: [*]'), 'in quotes'],
    [rule('actions: *_read'), 'in quotes'],
    [rule('when: !deleting'), 'reads a leading ! as a tag'],
    [rule('when: ! deleting'), 'reads a leading ! as a tag'],
    [rule('when: !has(params.a) && deleting'), 'in quotes'],
    [rule('when: deleting ? true : false'), 'in quotes'],
    [rule("when: 'sre' in groups"), 'quote a value whole'],
  ])('names the cause of slip %#', (source, expected) => {
    expect(report(source)[0]).toContain(expected);
  });

  it('keeps curly quotes in messages, and reads risk settings', () => {
    const policy = compilePolicy(
      `${entry('rules', 'resources: dev/*, deny: “don’t”')}risk: { reach: 5, raise_at: 1 }`,
    );
    expect(policy.judge(subject()).refusals[0]).toContain('“don’t”');
    expect(policy.risk).toEqual({ burst: 600, reach: 5, raiseAt: 1 });
  });
});

describe('size', () => {
  it('takes 1,000 rules that share an anchor', () => {
    const rules = Array.from(
      { length: 1000 },
      (_, i) =>
        `  - { name: r${i}, who: ${i ? '*team' : '&team [demo]'}, resources: dev/s${i}/**, when: params.n == ${i}, tier: automatic }`,
    );
    const policy = compilePolicy(`${HEAD}rules:\n${rules.join('\n')}`);
    expect(policy.judge(subject({ resource: 'dev/s999/a', params: { n: 999 } }))).toMatchObject({
      rules: ['r999'],
      refusals: [],
    });
  });

  it('refuses an alias bomb, at its line', () => {
    const levels = Array.from(
      { length: 30 },
      (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`,
    );
    expect(report(`a0: &a0 x\n${levels.join('\n')}`)).toEqual([
      expect.stringMatching(/^8:\d+ aliases expand/),
    ]);
  });

  it.each([
    ['rules: &a [*a]', 'names no earlier anchor'],
    [`rules: ${'['.repeat(50)}${']'.repeat(50)}`, 'nested too deeply'],
    [`rules: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'nested too deeply'],
    ['#'.repeat(1_048_577), 'at most 1048576 characters'],
  ])('refuses an endless file (%#)', (source, expected) => {
    expect(report(source)[0]).toContain(expected);
  });
});
