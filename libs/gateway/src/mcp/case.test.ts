import { resourceNameProblem } from '@aegis/policy';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { caseOf } from './case.ts';
import { readMapping } from './mapping.ts';

const TOOLS = `
tools:
  write: { action: write, resource: files, paths: path, params: mode }
  issue: { resource: 'repos/{owner}' }
`;
const rooted = readMapping('p', `root: /srv${TOOLS}`, false);
const judge = (name, args, mapping = rooted) =>
  caseOf(mapping, 'tools/call', {
    jsonrpc: '2.0',
    method: 'tools/call',
    params: { name, arguments: args },
  });

test('the path that is forwarded is the one that the resource names', () => {
  const part = fc.constantFrom('a', '.', '..', '', 'srv', '~', '%2e%2e', 'b\n');
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      let asked;
      try {
        asked = judge('write', { path: parts.join('/') });
      } catch (error) {
        return void expect(error.message).toContain('outside /srv');
      }
      const [resource] = asked.resources;
      expect(resourceNameProblem(resource)).toBeUndefined();
      expect(decodeURIComponent(resource).replace('p/files', '/srv')).toBe(
        asked.message.params.arguments.path,
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('only chosen arguments become params, and names stay single segments', () => {
  expect(judge('write', { path: ['e\u0301', '\u00e9', 'b'], mode: 1, text: 'x' })).toMatchObject({
    action: 'write',
    resources: ['p/files/\u00e9', 'p/files/b'],
  });
  expect(judge('write', { path: 'a', mode: 1, text: 'x' }).params).toEqual({
    mode: 1,
    mcp_tool: 'write',
  });
  expect(judge('issue', { owner: 'acme' }).resources).toEqual(['p/repos/acme']);
  expect(judge('files/a', {}).resources).toEqual(['p/files%2Fa']);
  expect(judge('constructor', {}).resources).toEqual(['p/constructor']);
});

test.each([
  ['write', {}, 'must be a path'],
  ['write', { path: 'a\\..\\b' }, 'no backslash'],
  ['write', { path: 'a', PATH: '/etc' }, 'differs only in case'],
  ['write', { path: 'a', Mode: 1 }, 'differs only in case'],
  ['write', { path: Array.from({ length: 257 }, (_, index) => `${index}`) }, 'at most 256'],
  ['write', [], 'must be an object'],
  ['issue', { owner: '..' }, 'must be a name'],
  ['issue', { owner: 'a/../b' }, 'must be a name'],
  ['..', {}, 'must be a name'],
])('a call to %s is refused (%#)', (name, args, words) => {
  expect(() => judge(name, args)).toThrow(words);
});

test('a relative path needs a root, and a URI may not climb', () => {
  expect(() => judge('write', { path: 'a' }, readMapping('p', TOOLS, false))).toThrow('absolute');
  // A URL parser drops the spaces at the end.
  for (const uri of ['file:///open/%2E%2e/closed', 'file:///open/.. ']) {
    const read = { jsonrpc: '2.0', params: { uri } };
    expect(() => caseOf(rooted, 'resources/read', read)).toThrow('segment');
  }
});

test("tool calls cannot be exempted, and a remote caller's roots are refused", () => {
  expect(() => readMapping('p', 'methods: { tools/call: pass }', false)).toThrow('always judged');
  expect(readMapping('p', '', true).methods.get('roots/list')).toBe('refuse');
});
