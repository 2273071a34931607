import { expect, it } from 'vitest';
import { compileProcedures } from './file.ts';

const FACTS = {
  id: 'id',
  agent: 'demo',
  action: 'deploy',
  resource: 'prod/web',
  approvers: ['demo'],
  params: { replicas: 3 },
};
const only = (fields: string) =>
  compileProcedures(`procedures:\n  - name: test\n    ${fields}`)[0]!;

it('applies, holds and breaks', () => {
  expect(only('require: params.replicas < 5').test(FACTS)).toBe(true);
  expect(only("when: resource == 'dev/web'\n    require: false").test(FACTS)).toBeUndefined();
  expect(only('require: approvers.exists(one, one != agent)').test(FACTS)).toBe(
    "demo's deploy on prod/web does not meet it",
  );
});

it('takes a condition without a value for a breach', () => {
  expect(only('when: params.replica > 1\n    require: true').test(FACTS)).toContain('has no value');
});

it('reads a file as editors save it', () => {
  const [procedure] = compileProcedures(
    '\uFEFFprocedures:\r\n\r\n  - name: test\r\n    require: redeemed\r\n',
  );
  expect(procedure).toMatchObject({ name: 'test', require: 'redeemed', looksAhead: true });
});

it('reports every mistake by its line', () => {
  const text =
    'procedures:\n  - name: one\n    require: size(aprovers) > 0\n  - name: two\n    requires: true\n  - name: three\n    require: agent';
  expect(() => compileProcedures(text)).toThrow(
    /line 3: .*approvers[^]*line 5: .*require[^]*line 7: .*true or false/,
  );
  expect(() => compileProcedures('# nothing')).toThrow('procedures: is required');
});
