import { BOUNDS, callSubject, Refusal } from '@aegis/protocol';
import { expect, test } from 'vitest';
import { memoryBus } from '../testing/index.ts';
import { fitInMessage } from './index.ts';

test('a refusal reaches the caller whole; a fault or silence only says to retry', async () => {
  const bus = memoryBus();
  const refusal = new Refusal('overloaded', 'busy', { retry_after_ms: 5 });
  bus.serve(callSubject('custody', 'refuses'), () => Promise.reject(refusal));
  bus.serve(callSubject('custody', 'fails'), () => Promise.reject(new Error('a private detail')));
  const failureOf = (call: string) => bus.call('custody', call, {}, 1000).catch(({ body }) => body);
  expect(await failureOf('refuses')).toEqual(refusal.body);
  expect(await failureOf('fails')).toMatchObject({
    code: 'unavailable',
    message: expect.not.stringContaining('private'),
  });
  expect(await failureOf('absent')).toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('custody does not answer'),
  });
});

test('a reply too large for a message keeps every place, and the items that fit', () => {
  const large = 'é'.repeat(200_000);
  const text = fitInMessage(
    [large, large, large, 'small'].map((item) => JSON.stringify(item)),
    'null',
  );
  expect(JSON.parse(text)).toEqual([large, large, null, 'small']);
  expect(Buffer.byteLength(text)).toBeLessThan(BOUNDS.messageBytes);
});
