import { execFileSync, spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { findVault } from '../bench/vault-binary.ts';
import { ROOT } from './cell.ts';
import { freePort } from './free-port.ts';

const PATIENCE = { timeout: 120_000, interval: 300 };

/** A Vault on loopback until the test ends, with a file audit device. Its root token is `root`. */
export async function vaultWithAudit(log: string) {
  const address = `127.0.0.1:${await freePort()}`;
  start(findVault(), [
    'server',
    '-dev',
    '-dev-no-store-token',
    '-dev-root-token-id=root',
    `-dev-listen-address=${address}`,
  ]);
  const call = async (token: string, method: string, path: string, body?: object, headers = {}) => {
    const response = await fetch(`http://${address}/v1/${path}`, {
      method,
      headers: { 'x-vault-token': token, ...headers },
      body: JSON.stringify(body),
    });
    return { status: response.status, ...JSON.parse((await response.text()) || '{}') };
  };
  await vi.waitFor(
    async () => expect((await call('root', 'GET', 'secret/config')).status).toBe(200),
    PATIENCE,
  );
  return {
    call,
    startAudit: () =>
      call('root', 'PUT', 'sys/audit/file', { type: 'file', options: { file_path: log } }),
  };
}

/** An API server on loopback until the test ends. Each user's token is its name, and only `demo` has rights. */
export async function kubernetesWithAudit(dir: string, log: string) {
  const prefix = join(ROOT, '.cache/kubernetes');
  if (!existsSync(join(prefix, 'bin/kube-apiserver')))
    execFileSync('micromamba', [
      'create',
      '-yq',
      '-p',
      prefix,
      '-c',
      'conda-forge',
      'kubernetes-server',
      'etcd',
    ]);
  const [port, etcd, peer] = [
    await freePort(),
    `http://127.0.0.1:${await freePort()}`,
    `http://127.0.0.1:${await freePort()}`,
  ];
  const file = (name: string, content: string | Buffer) => (
    writeFileSync(join(dir, name), content),
    join(dir, name)
  );
  const key = file(
    'accounts.key',
    generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
      type: 'pkcs8',
      format: 'pem',
    }),
  );
  start(join(prefix, 'bin/etcd'), [
    `--data-dir=${dir}/etcd`,
    `--listen-client-urls=${etcd}`,
    `--advertise-client-urls=${etcd}`,
    `--listen-peer-urls=${peer}`,
    '--unsafe-no-fsync',
  ]);
  start(join(prefix, 'bin/kube-apiserver'), [
    `--etcd-servers=${etcd}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--secure-port=${port}`,
    `--cert-dir=${dir}`,
    '--authorization-mode=RBAC',
    `--token-auth-file=${file('tokens.csv', 'demo,demo,1,system:masters\nstranger,stranger,2\n')}`,
    '--service-account-issuer=test',
    `--service-account-key-file=${key}`,
    `--service-account-signing-key-file=${key}`,
    `--audit-policy-file=${file('audit.yaml', 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata}]')}`,
    `--audit-log-path=${log}`,
  ]);
  const call = (token: string, method: string, path: string, body?: object, headers = {}) =>
    new Promise<number | undefined>((resolve, reject) => {
      const ca = readFileSync(join(dir, 'apiserver.crt'));
      const all = {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        ...headers,
      };
      request({ host: '127.0.0.1', port, method, path, ca, headers: all }, (response) =>
        response.resume().on('end', () => resolve(response.statusCode)),
      )
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
  await vi.waitFor(
    async () => expect(await call('demo', 'GET', '/api/v1/namespaces/default')).toBe(200),
    PATIENCE,
  );
  return call;
}

function start(program: string, args: string[]): void {
  const child = spawn(program, args, { stdio: 'ignore' });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
}
