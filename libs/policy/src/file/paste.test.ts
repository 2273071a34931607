import { expect, it } from 'vitest';
import { compilePolicy, STARTER_POLICY } from '../index.ts';

it('names what pasting has left in a policy', () => {
  expect(() => compilePolicy(['```yaml', STARTER_POLICY, '```'].join('\n'))).toThrow(
    'line 1: the line is a Markdown code fence',
  );
  expect(() => compilePolicy(STARTER_POLICY.replace('version: ', 'version:\u00a0'))).toThrow(
    'the colon is followed by a no-break',
  );
});
