import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { privateKeyToPem, readProfile } from '@aegis/sdk';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  CreateMessageRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, ROOT, TestCell, times } from './support/cell.ts';
import { cliJson, runCli } from './support/cli.ts';
import { testServer } from './support/mcp-server.mjs';

const POLICY = `
version: 1
tiers:
  automatic: {}
  reviewed: { people: 1 }
limits:
  - { name: two-counts, resources: dev/trial/count, max: 2, window: 1h }
rules:
  - { name: trial, resources: dev/trial/*, deny: not for agents, observe: true }
  - { name: enforced, resources: dev/trial/pid, deny: never }
  - { name: locked, resources: [dev/fs/files/locked/**, dev/plain/write_file], deny: it is locked }
  - { name: notes, actions: resources/read, resources: dev/**, when: "params.uri.endsWith('closed')", deny: private }
  - { name: dev, resources: dev/**, credentials: server-key, tier: automatic }
  - { name: prod, resources: prod/**, tier: reviewed }
  - { name: administration, who: admin, resources: aegis/**, tier: automatic }
`;
const SECRET = 'k3y/"with-odd+characters-0123456789';
const FILESYSTEM = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
const TEST_SERVER = ['--', process.execPath, join(ROOT, 'e2e/support/mcp-server.mjs'), 'stdio'];

const cell = new TestCell();
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'aegis-mcp-')));
const files = join(scratch, 'files');
const config = join(scratch, 'filesystem.yaml');
const onFiles = ['--', process.execPath, FILESYSTEM, files];
const mapped = ['--config', config, ...onFiles];
const gateway = (prefix, args) => [
  join(ROOT, 'dist/aegis.js'),
  '--dir',
  cell.paths.dir,
  'mcp',
  '--resource',
  prefix,
  ...args,
];

beforeAll(async () => {
  mkdirSync(join(files, 'locked'), { recursive: true });
  writeFileSync(
    config,
    readFileSync(join(ROOT, 'examples/mcp/filesystem.yaml'), 'utf8').replaceAll(
      '/srv/files',
      files,
    ),
  );
  await cell.up();
  const version = await cell.admin.stageSecret('server-key', SECRET);
  await cell.configure('aegis/credentials/server-key', {
    backend: 'secret',
    version,
    ttl_ms: 60_000,
  });
  await cell.applyPolicy(POLICY);
});

afterAll(async () => {
  await cell.remove();
  rmSync(scratch, { recursive: true });
});

async function connected(transport, capabilities = {}) {
  const client = new Client({ name: 'test', version: '1' }, { capabilities });
  if (capabilities.sampling)
    client.setRequestHandler(CreateMessageRequestSchema, () => ({
      model: 'm',
      role: 'assistant',
      content: { type: 'text', text: 'sampled' },
    }));
  if (capabilities.roots)
    client.setRequestHandler(ListRootsRequestSchema, () => ({
      roots: [{ uri: `file://${scratch}` }],
    }));
  const seen = { stderr: '', errors: [] };
  client.onerror = (error) => seen.errors.push(error);
  transport.stderr?.on('data', (text) => (seen.stderr += text));
  onTestFinished(() => client.close());
  await client.connect(transport);
  const call = (name, args, options) =>
    client.callTool({ name, arguments: args }, undefined, options);
  const say = async (...args) => (await call(...args)).content[0].text;
  return { client, call, say, seen, transport };
}

const onStdio = (args, capabilities) =>
  connected(
    new StdioClientTransport({
      command: process.execPath,
      args,
      stderr: 'pipe',
      maxBufferSize: 2 ** 26,
    }),
    capabilities,
  );
const through = (prefix, args, capabilities) => onStdio(gateway(prefix, args), capabilities);

const releasesOn = (resource, count) =>
  eventually(async () => {
    const { releases } = await cell.admin.past.releases({ resource });
    expect(releases).toHaveLength(count);
    return releases.reverse();
  });

const textOf = async (hash) => Buffer.from(await cell.admin.attachment(hash)).toString();

/** The release once it is reported on, and the parts of its result. */
const recordOf = (id) =>
  eventually(async () => {
    const shown = await cell.admin.show(id);
    expect(shown.report).toBeDefined();
    const attachments = [];
    for await (const line of cell.admin.evidence.agentBundle({ agent: shown.agent })) {
      if (!line.includes('mcp.result') || !line.includes(id)) continue;
      const found = line
        .replaceAll('\\', '')
        .matchAll(/"name":"result[.\d]*","hash":"(\w+)"|"hash":"(\w+)","name":"result/g);
      attachments.push(...Array.from(found, ([, first, second]) => first ?? second));
    }
    return {
      ...shown,
      hashes: attachments,
      result: (await Promise.all(attachments.map(textOf))).join(''),
    };
  });

const onlyPending = () =>
  eventually(async () => {
    const pending = await cell.admin.pending();
    expect(pending).toHaveLength(1);
    return pending[0].id;
  });

const isAlive = (pid) => {
  try {
    return process.kill(pid, 0) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
};

describe('the filesystem server', () => {
  test('behaves as it does alone, and each call is on record', async () => {
    const [direct, gated] = await Promise.all([
      onStdio([FILESYSTEM, files]),
      through('dev/same', onFiles),
    ]);
    expect(gated.client.getServerCapabilities()).toEqual(direct.client.getServerCapabilities());
    expect(await gated.client.listTools()).toEqual(await direct.client.listTools());
    const path = join(files, 'a.txt');
    for (const [name, args] of [
      ['write_file', { path, content: 'héllo\n🙂' }],
      ['read_text_file', { path }],
      ['read_text_file', { path: join(files, 'missing') }],
      ['list_allowed_directories', undefined],
      ['no/such tool', {}],
    ])
      expect(await gated.call(name, args)).toEqual(await direct.call(name, args));
    expect(gated.seen.errors).toEqual([]);

    const releases = await releasesOn('dev/same', 5);
    expect(releases[4].resource).toBe('dev/same/no%2Fsuch tool');
    const [write, read, missing] = await Promise.all(
      releases.slice(0, 3).map(({ id }) => recordOf(id)),
    );
    expect(write.request_text).not.toContain('héllo');
    expect(JSON.parse(await textOf(write.request.attachments[0].hash))).toEqual({
      path,
      content: 'héllo\n🙂',
    });
    expect(JSON.parse(read.result).result.content[0].text).toBe('héllo\n🙂');
    expect([read.report.status, missing.report.status]).toEqual(['done', 'failed']);
    expect((await cell.admin.evidence.erase(read.hashes)).attachments).toMatchObject([
      { status: 'erased' },
    ]);
  });

  test('a denied write leaves no file, however its path is spelt', async () => {
    const [plain, { call, say }] = await Promise.all([
      through('dev/plain', onFiles),
      through('dev/fs', mapped),
    ]);
    const path = join(files, 'locked/x');
    const denied = { isError: true, content: [{ text: expect.stringContaining('it is locked') }] };
    expect(await plain.call('write_file', { path, content: 'x' })).toMatchObject(denied);
    for (const spelling of [
      path,
      'locked/x',
      `${files}//locked/./x`,
      `${files}/open/../locked/x`,
      '../files/locked/x',
    ])
      expect(await call('write_file', { path: spelling, content: 'x' })).toMatchObject(denied);
    expect(await say('write_file', { path: 'b/../b.txt', content: 'b' })).toContain(
      join(files, 'b.txt'),
    );
    expect(await call('move_file', { source: 'b.txt', destination: path })).toMatchObject(denied);
    expect([existsSync(path), existsSync(join(files, 'b.txt'))]).toEqual([false, true]);
  });

  test('a result larger than one attachment arrives, and is kept whole', async () => {
    const text = 'x'.repeat(9_000_000);
    writeFileSync(join(files, 'large'), text);
    const { say } = await through('dev/large', mapped);
    expect((await say('read_text_file', { path: 'large' })) === text).toBe(true);
    const { result, hashes } = await recordOf((await releasesOn('dev/large', 1))[0].id);
    expect([hashes.length, JSON.parse(result).result.content[0].text === text]).toEqual([2, true]);
  });

  test("the client's roots reach it only if the gate agrees", async () => {
    const roots = { roots: {} };
    const [open, refused] = await Promise.all([
      through('dev/roots', onFiles, roots),
      through('dev/fs', mapped, roots),
    ]);
    await eventually(async () =>
      expect(await open.say('list_allowed_directories')).not.toContain(files),
    );
    await eventually(() => expect(refused.seen.stderr).toContain('does not pass on roots/list'));
    expect(await refused.say('list_allowed_directories')).toContain(files);
    await releasesOn('dev/roots/roots/list', 1);
  });

  test('batches, notifications and ambiguous JSON are judged too', async () => {
    const write = (path, id) => ({
      jsonrpc: '2.0',
      id,
      method: 'tools/call',
      params: { name: 'write_file', arguments: { path, content: '' } },
    });
    const twice = JSON.stringify(write('ok', 5)).replace('"path"', '"path":"locked/d","path"');
    const lines = [
      JSON.stringify([
        write('locked/a', 1),
        write('batched', 2),
        { jsonrpc: '2.0', id: 3, method: 'ping' },
      ]),
      JSON.stringify(write('locked/b')),
      JSON.stringify({ ...write('locked/c', 4), method: 'ping', Method: 'tools/call' }),
      twice,
      '',
      'not json',
    ];
    const { code, stdout, stderr } = await runCli(
      cell,
      gateway('dev/fs', mapped).slice(3),
      `\ufeff${lines.join('\r\n')}`,
    );
    const answers = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    const batch = answers.pop().sort((a, b) => a.id - b.id);
    expect(answers.map(({ id, error }) => [id, error.code])).toEqual([
      [4, -32600],
      [5, -32700],
      [null, -32700],
    ]);
    expect(batch.map(({ result }) => result.isError)).toEqual([true, undefined, undefined]);
    expect([code, existsSync(join(files, 'batched'))]).toEqual([0, true]);
    expect(stderr).toContain('dev/fs/files/locked/b');
  });

  test('nothing is forwarded while the cell is out of reach', async () => {
    const { call } = await through('dev/away', onFiles);
    const path = join(files, 'away');
    const result = await cell.whilePaused('capture', () =>
      call('write_file', { path, content: 'x' }),
    );
    expect([result.isError, existsSync(path)]).toEqual([true, false]);
    await cell.untilReady();
    expect((await call('write_file', { path, content: 'x' })).isError).toBeUndefined();
  });
});

describe('the rest of the protocol', () => {
  test('resources, prompts, sampling, cancellation and tasks work, and calls stay distinct', async () => {
    const { client, say, call, seen } = await through('dev/all', TEST_SERVER, { sampling: {} });
    expect((await client.readResource({ uri: 'notes://all/open' })).contents[0].text).toBe('open');
    await expect(client.readResource({ uri: 'notes://all/closed' })).rejects.toThrow('private');
    expect((await client.getPrompt({ name: 'greet' })).messages).toHaveLength(1);
    expect(await say('sample')).toBe('sampled');
    expect(new Set(await times(20, () => say('count'))).size).toBe(20);
    await releasesOn('dev/all/count', 20);

    const controller = new AbortController();
    const hanging = call('hang', {}, { signal: controller.signal });
    const [{ id }] = await releasesOn('dev/all/hang', 1);
    await say('count');
    controller.abort();
    await expect(hanging).rejects.toThrow();
    expect(await say('cancelled')).toBe('1');
    expect((await recordOf(id)).report.detail).toContain('cancelled');

    const updates = [];
    for await (const update of client.experimental.tasks.callToolStream(
      { name: 'job' },
      undefined,
      { task: {} },
    ))
      updates.push(update);
    expect(updates.at(-1).result.content[0].text).toBe('job done');
    expect((await recordOf((await releasesOn('dev/all/job', 1))[0].id)).result).toContain(
      'job done',
    );
    expect(seen).toEqual({ errors: [], stderr: expect.stringContaining('a banner') });
  });

  test('a call that waits for a person reports progress, and is withdrawn with the call', async () => {
    const { say, call, client } = await through('prod/all', TEST_SERVER);
    const progress = [];
    const stepping = say('steps', {}, { onprogress: (update) => progress.push(update) });
    const id = await onlyPending();
    await eventually(() => expect(progress[0].message).toContain(id));
    await cell.admin.vote(await cell.admin.show(id), 'approve');
    expect(await stepping).toBe('stepped');
    expect(progress.length).toBeGreaterThanOrEqual(3);
    expect(progress.map((update) => update.progress)).toEqual(progress.map((_, index) => index));

    const controller = new AbortController();
    for (const leave of [() => controller.abort(), () => client.close()]) {
      const waiting = call(
        'count',
        {},
        controller.signal.aborted ? {} : { signal: controller.signal },
      ).catch(() => null);
      const withdrawn = await onlyPending();
      await leave();
      await waiting;
      expect((await cell.admin.wait(withdrawn)).outcome).toBe('cancelled');
    }
  });
});

describe("the server's credential", () => {
  const leased = [
    '--credential',
    'server-key',
    '--env',
    'SERVER_KEY',
    '--tether',
    '8',
    ...TEST_SERVER,
  ];

  test('reaches only the server, which is stopped with the lease', async () => {
    const { say, seen, client } = await through('dev/keyed', leased);
    const leaked = JSON.parse(await say('leak'));
    expect(leaked).toEqual({
      secret: '[redacted]',
      length: SECRET.length,
      basic: expect.stringContaining('[redacted]'),
    });
    expect((await recordOf((await releasesOn('dev/keyed/leak', 1))[0].id)).result).toContain(
      '[redacted]',
    );
    expect(seen.stderr).toContain('the key is [redacted]');
    expect(cell.filesHolding('odd+characters')).toEqual([]);

    const pid = Number(await say('pid'));
    const closed = new Promise((resolve) => (client.onclose = resolve));
    const [lease] = await cell.admin.controls.leases();
    await cell.admin.controls.revoke({ type: 'lease', id: lease.release });
    await closed;
    expect(isAlive(pid)).toBe(false);
    expect(seen.stderr).toContain('the server was stopped');
  });

  test('a killed gateway takes its server with it', async () => {
    const [, node, ...server] = TEST_SERVER;
    const stubborn = [
      '--',
      node,
      '--import',
      'data:text/javascript,setInterval(()=>{},1e3)',
      ...server,
    ];
    const { say, transport } = await through('dev/killed', stubborn);
    const pid = Number(await say('pid'));
    expect(isAlive(pid)).toBe(true);
    process.kill(transport.pid, 'SIGKILL');
    await eventually(() => expect(isAlive(pid)).toBe(false));
  });

  test('goes to a URL in a header', async () => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'one' });
    await testServer(({ requestInfo }) => requestInfo.headers.authorization).connect(transport);
    const headers = [];
    const http = createServer((request, response) => {
      headers.push(request.headers);
      void transport.handleRequest(request, response);
    });
    await once(http.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => http.close().closeAllConnections());
    const url = `http://127.0.0.1:${http.address().port}/mcp`;
    const { say } = await through('dev/remote', ['--url', url, '--credential', 'server-key'], {
      sampling: {},
    });
    expect(JSON.parse(await say('leak')).secret).toBe('Bearer [redacted]');
    expect(await say('sample')).toBe('sampled');
    expect(headers.at(-1)).toMatchObject({
      authorization: `Bearer ${SECRET}`,
      'mcp-protocol-version': expect.any(String),
    });
  });
});

test('as an HTTP service, it knows each caller as its own agent', async () => {
  writeFileSync(cell.paths.keyFile('second'), privateKeyToPem((await cell.enrol('second')).key));
  const args = [
    '--json',
    '--listen',
    '0',
    '--caller',
    'demo',
    '--caller',
    'second',
    ...TEST_SERVER,
  ];
  const child = spawn(process.execPath, gateway('dev/http', args), {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  onTestFinished(() => void child.kill());
  const { url } = JSON.parse((await once(child.stdout, 'data'))[0]);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const [demo, second] = await Promise.all(
    ['demo', 'second'].map(async (name) => {
      const { token } = await cliJson(cell, 0, 'mcp-token', '--resource', 'dev/http', '--as', name);
      const headers = { authorization: `Bearer ${token}` };
      const transport = new StreamableHTTPClientTransport(new URL(url), {
        requestInit: { headers },
      });
      return { headers, ...(await connected(transport, { sampling: {} })) };
    }),
  );
  expect([await demo.say('count'), await second.say('count'), await demo.say('sample')]).toEqual([
    '1',
    '1',
    'sampled',
  ]);
  expect((await releasesOn('dev/http/count', 2)).map(({ agent }) => agent)).toEqual([
    'demo',
    'second',
  ]);

  const statusWith = async (headers, body = '{"jsonrpc":"2.0","id":1,"method":"ping"}') => {
    const usual = {
      'mcp-session-id': demo.transport.sessionId,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };
    return (await fetch(url, { method: 'POST', headers: { ...usual, ...headers }, body })).status;
  };
  expect(await statusWith(demo.headers)).toBe(200);
  expect(await statusWith(demo.headers, '{"a":1,"a":2}')).toBe(400);
  expect(await statusWith({})).toBe(401);
  expect(await statusWith({ ...demo.headers, origin: 'https://elsewhere.example' })).toBe(403);
  expect(await statusWith(second.headers)).toBe(404);

  const pid = Number(await second.say('pid'));
  await second.transport.terminateSession();
  await eventually(() => expect(isAlive(pid)).toBe(false));
  child.kill();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('an observing rule marks what it would deny, and lets nothing else through', async () => {
  const { say } = await through('dev/trial', [
    '--credential',
    'server-key',
    '--env',
    'SERVER_KEY',
    ...TEST_SERVER,
  ]);
  expect([await say('count'), await say('count')]).toEqual(['1', '2']);
  expect(await say('count')).toContain('limit two-counts');
  expect(await say('pid')).toContain('never');
  const [first] = await releasesOn('dev/trial/count', 3);
  expect(first).toMatchObject({
    outcome: 'denied',
    observed: true,
    reasons: [expect.stringContaining('not for agents')],
  });
  for (const args of [
    ['show', first.id],
    ['log', '--resource', 'dev/trial'],
  ])
    expect((await runCli(cell, args)).stdout).toContain('denied (observed)');
  expect((await cell.admin.past.sql('SELECT count() FROM releases WHERE observed')).rows).toEqual([
    ['2'],
  ]);

  const asked = await cell.admin.ask({
    action: 'call',
    resource: 'dev/trial/own',
    credential: 'server-key',
    set: 1,
  });
  expect(asked).toMatchObject({ outcome: 'denied', observed: true });
  expect([asked.permit, asked.credential, asked.lease, asked.revision]).toEqual(
    Array(4).fill(undefined),
  );

  let observation;
  const liar = createServer(async (request, response) => {
    const reply = await fetch(cell.url + request.url, {
      method: 'POST',
      body: await buffer(request),
    });
    const [answer] = (await reply.json()).answers;
    response.end(JSON.stringify({ answers: [{ ...answer, observed: true, observation }] }));
  });
  await once(liar.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => liar.close().closeAllConnections());
  const url = `http://127.0.0.1:${liar.address().port}`;
  const misled = await cell.connect(await readProfile(cell.paths.dir, 'demo'), {
    url,
    transport: 'http',
  });
  for (observation of [undefined, asked.observation])
    await expect(misled.ask({ action: 'call', resource: 'dev/trial/pid' })).rejects.toThrow(
      'not proven',
    );

  await cell.admin.controls.freeze({ prefixes: ['dev/trial'] });
  expect(await say('cancelled')).toContain('frozen');
  await cliJson(cell, 0, 'audit');
});

test('mistakes are named, and leave stdout empty', async () => {
  writeFileSync(join(scratch, 'bad.yaml'), 'tools:\n  write_file:\n    pahts: path\n');
  for (const [args, code, words] of [
    [[], 2, 'either'],
    [
      ['--config', join(scratch, 'bad.yaml'), ...onFiles],
      2,
      'line 3: unknown key "pahts"; did you mean "paths"?',
    ],
    [['--', join(scratch, 'no-such-server')], 4, 'cannot run the server'],
    [['--credential', 'demo-token', '--env', 'KEY', ...onFiles], 1, 'the server was not started'],
  ]) {
    const finished = await runCli(cell, gateway('dev/bad', args).slice(3));
    expect(finished).toEqual({ code, stdout: '', stderr: expect.stringContaining(words) });
  }
});
