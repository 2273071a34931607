import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../support/free-port.ts';
import { findVault } from './vault-binary.ts';

export interface Vault {
  version: string;
  /** Creates one token with a five-minute lease. */
  createToken(): Promise<void>;
  stop(): Promise<void>;
}

/** One Vault server on loopback, on Raft storage with a file audit device. */
export async function startVault(dir: string): Promise<Vault> {
  const port = await freePort();
  const server = spawn(
    findVault(),
    ['server', `-config=${writeConfig(dir, port, await freePort())}`],
    { stdio: 'ignore' },
  );
  const exited = once(server, 'exit');
  const agent = new Agent({ keepAlive: true });
  const stop = async (): Promise<void> => {
    agent.destroy();
    server.kill('SIGKILL');
    await exited;
  };
  let token = '';
  const call = <Reply>(method: string, path: string, body?: object): Promise<Reply> =>
    callVault(
      { port, agent, method, path: `/v1/${path}`, headers: { 'x-vault-token': token } },
      body,
    );
  try {
    const { version } = await eventually(() => call<{ version: string }>('GET', 'sys/seal-status'));
    const init = await call<{ keys: string[]; root_token: string }>('PUT', 'sys/init', {
      secret_shares: 1,
      secret_threshold: 1,
    });
    token = init.root_token;
    await call('PUT', 'sys/unseal', { key: init.keys[0] });
    await eventually(() =>
      call('PUT', 'sys/audit/file', {
        type: 'file',
        options: { file_path: join(dir, 'audit.log') },
      }),
    );
    const createToken = async (): Promise<void> => {
      const { auth } = await call<{ auth: { lease_duration: number } }>(
        'POST',
        'auth/token/create',
        { policies: ['default'], ttl: '5m' },
      );
      if (auth.lease_duration !== 300) throw new Error('Vault gave a token without its lease');
    };
    return { version, createToken, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function writeConfig(dir: string, port: number, clusterPort: number): string {
  const file = join(dir, 'vault.json');
  mkdirSync(join(dir, 'raft'), { recursive: true });
  const config = {
    storage: { raft: { path: join(dir, 'raft'), node_id: 'bench', performance_multiplier: 1 } },
    listener: {
      tcp: {
        address: `127.0.0.1:${port}`,
        cluster_address: `127.0.0.1:${clusterPort}`,
        tls_disable: true,
      },
    },
    api_addr: `http://127.0.0.1:${port}`,
    cluster_addr: `https://127.0.0.1:${clusterPort}`,
    disable_mlock: true,
    log_level: 'error',
  };
  writeFileSync(file, JSON.stringify(config));
  return file;
}

function callVault<Reply>(options: Parameters<typeof request>[1], body?: object): Promise<Reply> {
  return new Promise((resolve, reject) => {
    request({ host: '127.0.0.1', ...options }, (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
      response.on('end', () => {
        if ((response.statusCode ?? 500) < 300) resolve(JSON.parse(text || '{}') as Reply);
        else reject(new Error(`Vault answered ${response.statusCode}: ${text}`));
      });
    })
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

async function eventually<T>(attempt: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries === 150) throw error;
      await sleep(200);
    }
  }
}
