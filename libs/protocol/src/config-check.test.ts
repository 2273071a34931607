import { expect, test } from 'vitest';
import { policyChange, TestCell } from '../testing/index.ts';
import { checkConfigChanges, createGenesis, WRITERS } from './index.ts';

const cell = new TestCell();
const check = (changes) =>
  checkConfigChanges(cell.view.state.configuration, changes, cell.clock.nowMs());
const configuredBy = (rule: object, tiers = {}) =>
  policyChange({ tiers, rules: [{ name: 'config', resources: 'aegis/**', ...rule }] });
const LOCKED = /nobody could change the policy afterwards/;

test.each([
  ['a new agent', [cell.identity('agents', 'third')]],
  ['a new key for a name', [cell.identity('agents', 'demo', { keyOf: 'fresh' })]],
  [
    'a key that leaves one name for another',
    [cell.identity('agents', 'third', { keyOf: 'demo' }), { delete: 'aegis/agents/demo' }],
  ],
  [
    'a policy that needs both other operators',
    [configuredBy({ tier: 'pair' }, { pair: { people: 2 } })],
  ],
  [
    'a handover to another operator',
    [configuredBy({ who: 'sre', tier: 'dev' }), { delete: 'aegis/operators/admin' }],
  ],
])('%s is accepted', (_, changes) => {
  expect(check(changes)).toEqual([]);
});

test.each([
  [
    'a key under a second name',
    [cell.identity('operators', 'alias', { keyOf: 'demo' })],
    /already belongs to demo/,
  ],
  [
    'one key under two new names',
    [cell.identity('agents', 'one'), cell.identity('operators', 'two', { keyOf: 'one' })],
    /already belongs to one/,
  ],
  [
    "an operator with an agent's name",
    [cell.identity('operators', 'demo', { keyOf: 'fresh' })],
    /already the name of an agent/,
  ],
  [
    'a key that anyone can sign for',
    [{ set: 'aegis/agents/weak', document: { keys: ['01'.padEnd(64, '0')], groups: [] } }],
    /not a usable/,
  ],
  [
    'an agent in the group of operators',
    [cell.identity('agents', 'third', { groups: ['operators'] })],
    /built in/,
  ],
  [
    'a name that is no name',
    [cell.identity('agents', '__proto__')],
    /starting with a letter or digit/,
  ],
  [
    'an unknown part of the configuration',
    [{ set: 'aegis/other', document: {} }],
    /the configuration is aegis\/policy/,
  ],
  [
    'a credential that holds its value',
    [{ set: 'aegis/credentials/db', document: { backend: 'token', ttl_ms: 1000, value: 'x' } }],
    /value/,
  ],
  ['no policy', [{ delete: 'aegis/policy' }], /must have a policy/],
  [
    'a policy with a mistake',
    [{ set: 'aegis/policy', document: { source: 'version: 1\nrulez: []' } }],
    /aegis\/policy: line 2/,
  ],
  ['a policy that denies its own change', [configuredBy({ deny: 'never' })], LOCKED],
  [
    'a policy that needs more operators than there are',
    [configuredBy({ tier: 'all' }, { all: { people: 3 } })],
    LOCKED,
  ],
  [
    'a policy that a lens could raise out of reach',
    [configuredBy({ tier: 'low' }, { low: { escalate: 'all' }, all: { people: 3 } })],
    LOCKED,
  ],
  [
    'the removal of the only operator who may change it',
    [{ delete: 'aegis/operators/admin' }],
    LOCKED,
  ],
])('%s is refused', (_, changes, why) => {
  expect(check(changes)).toEqual([expect.stringMatching(why)]);
});

test('a cell is not created with a configuration that would be refused later', () => {
  const serviceKeys = Object.fromEntries(WRITERS.map((name) => [name, cell.key(name)]));
  const resources = { 'aegis/policy': policyChange().document };
  expect(() => createGenesis({ serviceKeys, resources, nowMs: 0 })).toThrow(LOCKED);
});
