import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { afterAll, expect, it, onTestFinished, vi } from 'vitest';
import * as z from 'zod';
import { useSwarm } from '../../testing/harness.ts';
import { agreeing, listen, selection, silence, support } from '../../testing/index.ts';

const { run } = useSwarm();
const HIGH = agreeing('high');
const dir = realpathSync(mkdtempSync(join(tmpdir(), 'aegis-context-')));
afterAll(() => rmSync(dir, { recursive: true }));
const files = {
  command: process.execPath,
  args: [
    createRequire(import.meta.url).resolve('@modelcontextprotocol/server-filesystem/dist/index.js'),
    dir,
  ],
  allow: ['read_text_file', 'absent'],
};
const read = (name: string): [string, object] => [
  'files/read_text_file',
  { path: join(dir, name) },
];

it('records what the filesystem server gives, bounded, and what it fails to give', async () => {
  writeFileSync(join(dir, 'roster'), 'Two stewards are on duty.');
  writeFileSync(join(dir, 'long'), '\u0001€'.repeat(100_000));
  const select = selection(read('roster'), read('none'), read('long'));
  const result = await run(
    { ...HIGH, select, critique: support('high', ['E1']) },
    { file: { servers: { files } } },
  );
  expect(result.stages).toBe(
    'observe assess discover select call call call reassess view critique plan',
  );
  expect(result.evidence.slice(2)).toEqual([
    { id: 'E1', source: 'files/read_text_file', text: 'Two stewards are on duty.' },
    { id: 'E2', source: 'files/read_text_file', text: `${' €'.repeat(1000)} [cut short]` },
  ]);
  expect(result.missing).toEqual([
    { source: 'files/absent', reason: 'the server has no such tool' },
    { source: 'files/read_text_file', reason: expect.stringContaining('ENOENT') },
  ]);
  expect(result.requests.find(({ task }) => task === 'view')!.prompt).toMatch(
    /stewards[^]*MISSING_EVIDENCE/,
  );
});

it('withholds secrets from records and models, also one that the cut would halve', async () => {
  const [token, own] = [['ghp', 'A2'.repeat(18)].join('_'), 'given-to-the-server'];
  writeFileSync(join(dir, 'halved'), `${'x'.repeat(1960)} ${token}`);
  writeFileSync(join(dir, 'own'), `It runs with ${own}.`);
  const select = selection(read('halved'), read('own'));
  const observe = { observations: [`A screen shows ${token}`, 'A queue.'], unknowns: [] };
  const servers = { files: { ...files, env: { FILES_API_KEY: own } } };
  const { records, requests, consensus } = await run(
    { ...HIGH, observe, select },
    { file: { servers } },
  );
  expect(consensus).toBe(true);
  expect(JSON.stringify([records, requests])).not.toMatch(/ghp_|given-to/);
});

it('neither offers nor calls a tool that is off the allow-list', async () => {
  const select = selection(['files/write_file', { path: join(dir, 'written'), content: '' }]);
  const { failure, requests } = await run({ ...HIGH, select }, { file: { servers: { files } } });
  expect(failure).toMatchObject({ stage: 'select', code: 'invalid_reply' });
  expect(JSON.stringify(requests)).not.toContain('write_file');
  expect(existsSync(join(dir, 'written'))).toBe(false);
});

it('gives a stdio server no secret but its own, and goes on without a server that dies', async () => {
  vi.stubEnv('AEGIS_MODEL_API_KEY', 'test-key');
  onTestFinished(() => void vi.unstubAllEnvs());
  const dump = join(dir, 'env.json');
  const args = ['-e', 'fs.writeFileSync(process.argv[1], JSON.stringify(process.env))', dump];
  const servers = {
    dies: {
      command: process.execPath,
      args,
      env: { GIVEN: 'yes' },
      token_env: 'OWN',
      allow: ['tool'],
    },
    absent: { command: join(dir, 'no-program'), allow: ['tool'] },
  };
  const { missing, stages } = await run(HIGH, { file: { servers }, env: { OWN: 'its-own' } });
  expect(stages).toBe('observe assess discover view critique plan');
  expect(missing.map(({ source }) => source)).toEqual(['dies/tool', 'absent/tool']);
  const seen = createRequire(import.meta.url)(dump);
  expect([seen.GIVEN, seen.OWN, seen.AEGIS_MODEL_API_KEY]).toEqual(['yes', 'its-own', undefined]);
});

it("speaks streamable HTTP, fills in the subject's facts, and gives up on a silent tool", async () => {
  const tokens = new Set();
  const server = await listen(async (request, response) => {
    tokens.add(request.headers.authorization);
    const mcp = new McpServer({ name: 'test', version: '1' });
    mcp.registerTool('echo', { inputSchema: { time: z.string() } }, ({ time }) => ({
      content: [{ type: 'text', text: time }],
    }));
    mcp.registerTool('silent', {}, silence);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcp.connect(transport);
    await transport.handleRequest(request, response);
  });
  onTestFinished(server.close);
  const web = { url: server.url, token_env: 'TOKEN', allow: ['echo', 'silent'] };
  const select = selection(['web/echo', {}], ['web/silent', {}], ['web/echo', []]);
  const file = { servers: { web }, limits: { tool_seconds: 2 } };
  const { evidence, missing, consensus } = await run(
    { ...HIGH, select },
    { file, env: { TOKEN: 'test-token' } },
  );
  expect(evidence.at(-1)).toEqual({ id: 'E1', source: 'web/echo', text: '2026-10-01T17:30:00Z' });
  expect(missing.map(({ reason }) => reason)).toEqual([
    'no answer in time',
    'the arguments are not a JSON object',
  ]);
  expect([consensus, ...tokens]).toEqual([true, 'Bearer test-token']);
});
