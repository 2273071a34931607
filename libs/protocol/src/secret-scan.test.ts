import { randomHex } from '@aegis/evidence';
import { expect, test } from 'vitest';
import { refuseSecrets, withoutSecrets } from './secret-scan.ts';

// Put together here, so that no scanner finds a secret in this file.
const join = (...parts: string[]) => parts.join('');
const body = (length: number) => 'A2'.repeat(length).slice(0, length);

function messageFor(params: object): string | undefined {
  try {
    refuseSecrets({ params });
    return undefined;
  } catch (error) {
    expect(error.body.code).toBe('secret_in_request');
    return error.message;
  }
}

test.each([
  ['a private key', join('-----BEGIN OPENSSH ', 'PRIVATE', ' KEY-----')],
  ['an AEGIS token', join('aegis_', randomHex(16), '_', randomHex(32))],
  ['an AWS access key', join('AK', 'IA', body(16))],
  ['a GitHub token', join('gh', 'p_', body(36))],
  ['a GitHub token', join('github', '_pat_', body(40))],
  ['a GitLab token', join('gl', 'pat-', body(20))],
  ['a Slack token', join('xo', 'xb-', '1', body(20))],
  ['a Stripe key', join('sk', '_live_', body(24))],
  ['a Vault token', join('hv', 's.', body(24))],
  ['a Google API key', join('AI', 'za', body(35))],
  ['a model API key', join('sk', '-proj-', body(40))],
  ['an npm or Hugging Face token', join('np', 'm_', body(36))],
  ['a NATS seed', join('S', 'U', body(56))],
  ['a JSON Web Token', join('ey', 'J', body(20), '.ey', 'J', body(20), '.', body(43))],
  ['a URL with a password', join('postgres:/', '/app:', body(12), '@db.example')],
  ['an Authorization value', join('Bea', 'rer ', body(32))],
])('%s is found in a value or a key, and not repeated in the refusal', (what, secret) => {
  const inValue = messageFor({ steps: [{ run: `export X="${secret}"` }] });
  const inKey = messageFor({ [secret]: true });
  expect(inValue).toContain(`${what}, at params.steps.0.run`);
  expect(inKey).toContain(`${what}, at params.(a key)`);
  expect(`${inValue} ${inKey}`).not.toContain(secret);
});

test.each([
  'password',
  'DB_PASSWORD',
  'apiKey',
  'x-api-key',
  'client_secret',
  'aws.secret_access_key',
])('a value under %s is taken for one', (field) => {
  expect(messageFor({ [field]: body(12) })).toContain(`a field named like one, at params.${field}`);
});

test('a secret under __proto__ is found', () => {
  expect(messageFor(JSON.parse(`{"__proto__":{"password":"${body(12)}"}}`))).toContain(
    'params.__proto__.password',
  );
});

test.each([
  { commit: randomHex(20), digest: `sha256:${randomHex(32)}`, id: crypto.randomUUID() },
  {
    password: '${DB_PASSWORD}',
    api_key: '<redacted>',
    passphrase: '********',
    client_secret: 'vault:kv/app',
  },
  {
    password: '',
    password_policy: 'twelve characters',
    reset_password: true,
    max_tokens: 'unlimited',
  },
  { url: 'https://git.example:8443/team@2/repo', remote: 'ssh://git@git.example/repo' },
  { url: join('postgres:/', '/app:${PASSWORD}@db.example') },
  { key: '-----BEGIN PUBLIC KEY-----', certificate: '-----BEGIN CERTIFICATE-----' },
  {
    note: 'Basic internationalization-and-localization training for the Bearer of risk-management-and-compliance',
  },
  { branch: `task-${body(32)}`, region: 'ASIAPACIFIC' },
])('ordinary values %# pass', (params) => {
  expect(messageFor(params)).toBeUndefined();
});

test('withholds each text of a model or a tool that holds a secret, and keeps the rest', () => {
  const kept = ['The password is weak.', 'api_key: ${KEY}', 'level: critical'];
  const secrets = [
    join('ghp_', body(36)),
    'a=1\nDB_PASSWORD=correct-horse',
    '{"apiKey": "abcdef"}',
  ];
  const said = withoutSecrets({ kept, secrets: [...secrets, 'it is our-own-key'] }, [
    'our-own-key',
  ]);
  expect(said).toEqual({
    kept,
    secrets: Array(4).fill(expect.stringMatching(/^\[withheld: [^\]]+]$/)),
  });
});
