import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ListedAction, Reconciliation } from '@aegis/audit/reconcile';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually, TestCell } from './support/cell.ts';
import { cliJson } from './support/cli.ts';
import { kubernetesWithAudit, vaultWithAudit } from './support/logging-servers.ts';

const cell = new TestCell();
const inCell = (name: string) => join(cell.paths.dir, name);
beforeAll(() => cell.up());
afterAll(() => cell.remove());

const permit = async (action: string, resource: string) =>
  (await cliJson<{ id: string }>(cell, 0, 'release', action, resource)).id;
const deeds = (actions: ListedAction[]) =>
  actions.map(({ agent, action, resource }) => `${agent} ${action} ${resource}`);

function compare(format: string, map: string) {
  writeFileSync(inCell('map.yaml'), map);
  return cliJson<Reconciliation>(
    cell,
    1,
    'reconcile',
    `${format}.log`,
    '--format',
    format,
    '--map',
    'map.yaml',
  );
}

it("reads a Vault's audit log", async () => {
  const { call, startAudit } = await vaultWithAudit(inCell('vault.log'));
  await call('root', 'PUT', 'sys/config/auditing/request-headers/x-aegis-release', { hmac: false });
  await call('root', 'PUT', 'sys/policies/acl/app', {
    policy: 'path "secret/data/app/*" { capabilities = ["create", "update", "read"] }',
  });
  await call('root', 'PUT', 'sys/auth/userpass', { type: 'userpass' });
  await call('root', 'PUT', 'auth/userpass/users/demo', { password: 'test', policies: 'app' });
  await startAudit();
  const token = (await call('', 'PUT', 'auth/userpass/login/demo', { password: 'test' })).auth
    .client_token;
  const write = async (path: string, headers = {}, body: object = { data: { a: 1 } }) =>
    (await call(token, 'PUT', `secret/data/${path}`, body, headers)).status;
  const id = await permit('write', 'dev/app/named');
  await permit('write', 'dev/app/plain');
  expect([
    await write('app/named'),
    await write('app/named', { 'x-aegis-release': id }),
    await write('app/plain'),
    await write('forbidden'),
    await write('app/malformed', {}, {}),
    (await call(token, 'GET', 'secret/data/app/plain')).status,
    (await call(token, 'GET', 'auth/token/lookup-self')).status,
  ]).toEqual([200, 200, 200, 403, 400, 200, 200]);

  const found = await compare(
    'vault',
    'agents: [{identity: userpass-*, agent: $1}]\nresources: [{object: secret/data/*, resource: dev/$1}]',
  );
  expect(deeds(found.actions_without_permit)).toEqual([
    'token write sys/audit/file',
    'demo write dev/app/named',
    'demo read dev/app/plain',
  ]);
  expect(found.actions_without_permit[1]!.release).toBeUndefined();
  expect(deeds(found.attempts_without_permit)).toEqual([
    'demo write dev/forbidden',
    'demo write dev/app/malformed',
  ]);
  expect(found).toMatchObject({ actions: { matched: 2 }, unreadable: { count: 0 } });
  expect(found.ignored).toContainEqual({ rule: 'logins', calls: 1 });
});

it("reads a Kubernetes API server's audit log", async () => {
  const log = inCell('kubernetes.log');
  mkdirSync(inCell('kubernetes'));
  const call = await kubernetesWithAudit(inCell('kubernetes'), log);
  const create = (user: string, name: string, headers = {}, query = '') =>
    call(
      user,
      'POST',
      `/api/v1/namespaces/default/configmaps${query}`,
      { metadata: { name } },
      headers,
    );
  const id = await permit('create', 'dev/named');
  await permit('create', 'dev/plain');
  expect([
    await create('demo', 'named', { 'user-agent': `deployer aegis-release/${id}` }),
    await create('demo', 'plain', { 'audit-id': 'same' }),
    await create('demo', 'rogue', { 'audit-id': 'same' }),
    await create('demo', 'rehearsal', {}, '?dryRun=All'),
    await call('stranger', 'DELETE', '/api/v1/namespaces/default/configmaps/plain'),
    await call('demo', 'GET', '/api/v1/namespaces/default/configmaps/plain'),
    await call('demo', 'GET', '/api/v1/namespaces/default/secrets'),
  ]).toEqual([201, 201, 201, 201, 403, 200, 200]);
  await eventually(() =>
    expect(readFileSync(log, 'utf8')).toMatch(
      /ResponseComplete","requestURI":"[^"]*default\/secrets/,
    ),
  );

  const found = await compare(
    'kubernetes',
    'resources: [{object: default/configmaps/*, resource: dev/$1}]',
  );
  expect(deeds(found.actions_without_permit)).toEqual([
    'demo create dev/rogue',
    'demo list default/secrets',
  ]);
  expect(deeds(found.attempts_without_permit)).toEqual(['stranger delete dev/plain']);
  expect(found).toMatchObject({ actions: { matched: 2 }, unreadable: { count: 0 } });
  expect(found.ignored).toContainEqual({ rule: 'dry runs', calls: 1 });
});
