import { expect, it } from 'vitest';
import { readSettings } from './settings.ts';

const ENV = { AEGIS_MODEL_URL: 'http://model.invalid/v1', AEGIS_MODEL: 'small' };

it('says how to configure a model, and assumes no address', () => {
  expect(() => readSettings({ AEGIS_MODEL_URL: '' })).toThrow(/Set AEGIS_MODEL_URL.*AEGIS_MODEL/);
  expect(() => readSettings({ AEGIS_MODEL: 'small' })).toThrow('has no url');
  expect(() => readSettings({ ...ENV, AEGIS_MODEL_URL: 'localhost:80' })).toThrow(
    'AEGIS_MODEL_URL: expected an http',
  );
});

it('reads a file with a BOM and CRLF, in which a role changes only the name', () => {
  const { models, rules } = readSettings(ENV, '\ufeffroles:\r\n  critic:\r\n    name: large\r\n');
  expect([models.risk.name, models.critic.name, models.critic.url]).toEqual([
    'small',
    'large',
    ENV.AEGIS_MODEL_URL,
  ]);
  expect(rules).toMatchObject({ rounds: 2, approve_up_to: 'low', context: false });
});

it.each([
  ['limits: {round: 3}', /limits.*"round"/],
  ['limits: {rounds: 0}', /limits.rounds/],
  ['limits: {approve_up_to: critical}', /approve_up_to/],
  ['roles: {judge: {name: a}}', /judge/],
  ['model: {provider: gemini}', /api_key_env/],
  ['model: {api_key_env: UNSET}', /UNSET is not set/],
  ['servers: {a: {allow: [b]}}', /servers.a: give either/],
  ['servers: {a: {command: b}}', /servers.a.allow/],
  ['limits: {}\nlimits: {}', /unique at line 2/],
])('names the mistake in %j', (yaml, message) => {
  expect(() => readSettings(ENV, yaml)).toThrow(message);
});
