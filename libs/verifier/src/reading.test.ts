import { Readable } from 'node:stream';
import { canonicalJson } from '@aegis/evidence';
import { expect, test } from 'vitest';
import { asLines, KEY, makeBundle, sourceOf } from '../testing/bundles.ts';
import { readFormat, readJsonLines, Source, verifyBundle } from './index.ts';
import { parseLogTime } from './log-time.ts';

const bundle = makeBundle([{ type: 'step', timestamp: '2027-01-02T08:00:00.000Z', payload: 1 }]);
const anchor = { publicKey: KEY.publicKey };

async function linesOf(source: Source, maxBytes?: number) {
  const found = [];
  for await (const { number, value } of readJsonLines(source, { maxBytes }))
    found.push([number, value]);
  return found;
}

test.each([1, 2, 100])(
  'lines keep their numbers through a BOM, CRLF and blanks, in chunks of %i',
  async (size) => {
    expect(await linesOf(sourceOf('\uFEFF"é"\r\n\r\n \n2', size))).toEqual([
      [1, 'é'],
      [4, 2],
    ]);
    await expect(linesOf(sourceOf('1\n123456\n', size), 5)).rejects.toThrow('line 2 is longer');
    await expect(linesOf(sourceOf(Buffer.from('\uFEFF1', 'utf16le'), size))).rejects.toThrow(
      'UTF-16',
    );
  },
);

test.each([asLines(bundle), '{"events":["'])(
  'an endless event is refused at the limit',
  async (start) => {
    function* endless() {
      yield Buffer.from(start);
      for (;;) yield Buffer.alloc(1 << 20, 'x');
    }
    await expect(
      verifyBundle(new Source('test', Readable.from(endless())), anchor),
    ).rejects.toThrow('longer than the limit');
  },
);

test('the format is found wherever it stands, and the source is left unread', async () => {
  const { events, ...head } = bundle;
  for (const text of [
    canonicalJson(bundle),
    JSON.stringify({ events, ...head }),
    asLines(bundle),
  ]) {
    const source = sourceOf(text, 10);
    expect(await readFormat(source)).toBe('aegis-bundle/1');
    expect((await verifyBundle(source, anchor)).events).toBe(1);
  }
  expect(await readFormat(sourceOf('{"a":{"format":"inner"},"events":[],"format":"outer"}'))).toBe(
    'outer',
  );
});

test("a log's time is ISO 8601, and nothing is guessed", () => {
  for (const text of [
    '2027-01-02T08:00Z',
    '2027-01-02 08:00:00',
    '2027-01-02t13:30:00,0009+0530',
    '2027-01-01T23:00:00-09',
  ]) {
    expect(parseLogTime(text).ms, text).toBe(Date.UTC(2027, 0, 2, 8));
  }
  for (const value of [
    1798876800,
    '2027-02-30T00:00:00Z',
    '2027-01-02',
    '2027-01-02T08:00:00 EST',
  ]) {
    expect(() => parseLogTime(value)).toThrow('ISO 8601');
  }
});
