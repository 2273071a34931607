import {
  canonicalJson,
  checkBundle,
  EventChecker,
  EvidenceError,
  parseStrictJson,
  sha256,
  strictSpelling,
  eventHash,
  type Json,
} from '@aegis/evidence';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { asDocument, asLines, KEY, makeBundle, verdictOn } from '../testing/bundles.ts';
import { alteration } from '../testing/tamper.ts';
import { checkBatch, checkBatchAlone } from './batch.ts';
import { endOfCanonical } from './canonical-bytes.ts';
import { readUsualEvents } from './usual-events.ts';

const seed = 20270102;
const json = fc.oneof(
  fc.jsonValue({ maxDepth: 3 }),
  fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }),
  fc.integer(),
) as fc.Arbitrary<Json>;
const bundles = fc
  .array(
    fc.record({
      type: fc.oneof(fc.constant('tool.called'), fc.string()),
      payload: json,
      withhold: fc.boolean(),
    }),
    { minLength: 1, maxLength: 6 },
  )
  .map((drafts) =>
    makeBundle(
      drafts.map((draft, index) => ({ ...draft, timestamp: new Date(index >> 1).toISOString() })),
      { note: { a: [1, 2] } },
    ),
  );
const TOKENS = [
  '',
  ' ',
  '\n',
  '\r',
  '"',
  '\\',
  '\\u0041',
  '\\/',
  '\\ud800',
  ',',
  ':',
  '{',
  '}',
  '[',
  ']',
  '0',
  '1',
  '-',
  '.0',
  'e1',
  'E',
  'a',
  'é',
  '\t',
  '"a":1,',
  '9007199254740993',
  'true',
];
/** Up to three small edits of some text. */
const edits = fc
  .array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...TOKENS)), { maxLength: 3 })
  .map(
    (list) => (text: string) =>
      list.reduce(
        (now, [place, cut, token]) =>
          now.slice(0, place % (now.length + 1)) +
          token +
          now.slice((place % (now.length + 1)) + cut),
        text,
      ),
  );

function outcomeOf(check: (checker: EventChecker) => void) {
  const checker = new EventChecker();
  try {
    check(checker);
    return { run: checker.run };
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    return { check: error.check, seqNumber: error.seqNumber };
  }
}

describe.each([
  ['a document', asDocument],
  ['lines', asLines],
])('a bundle as %s', (_, write) => {
  test('is refused after any change, drop, addition or reordering, except that of withholding', async () => {
    const property = fc.asyncProperty(
      bundles,
      alteration,
      fc.integer({ min: 50, max: 5000 }),
      async (bundle, alter, chunkBytes) => {
        expect(await verdictOn(write(bundle), chunkBytes)).toMatchObject({
          valid: true,
          events: bundle.events.length,
        });
        const { altered, path, kind } = alter(bundle);
        fc.pre(write(altered) !== write(bundle));
        const withholds = kind === 'drop' && /^events\.\d+\.payload$/.test(path);
        expect((await verdictOn(write(altered), chunkBytes)).valid, `${kind} ${path}`).toBe(
          withholds,
        );
        const whole = () => checkBundle(altered, { publicKey: KEY.publicKey });
        if (withholds) whole();
        else expect(whole).toThrow(EvidenceError);
      },
    );
    await fc.assert(property, { seed, numRuns: 600 });
  });

  test('passes after an edit of its text only if it still says the same', async () => {
    const property = fc.asyncProperty(bundles, edits, async (bundle, edit) => {
      const text = edit(write(bundle)).toWellFormed();
      if (!(await verdictOn(text)).valid) return;
      const [head, ...events] =
        write === asLines
          ? text.split(/\n(?=\s*\{\s*"seq_number")/).map((part) => JSON.parse(part))
          : [JSON.parse(text)];
      expect(canonicalJson({ events, ...head })).toBe(canonicalJson(bundle));
    });
    await fc.assert(property, { seed, numRuns: 600 });
  });
});

describe('the fast path', () => {
  test('judges each character of a time as the plain path does', () => {
    const [before, good] = ['2027-01-30T08:15:30.500Z', '2027-01-30T08:15:30.600Z'];
    for (let at = 0; at < good.length; at++) {
      for (const character of '0123569:./Zz ') {
        let head = '0'.repeat(64);
        const lines = [before, before, good.slice(0, at) + character + good.slice(at + 1)].map(
          (timestamp, index) => {
            const event = {
              seq_number: index + 1,
              event_type: 't',
              timestamp,
              payload_hash: head,
              prev_hash: head,
            };
            head = eventHash(index + 1, 't', timestamp, head, head);
            return JSON.stringify({ ...event, event_hash: head });
          },
        );
        const batch = { bytes: Buffer.from(lines.join('\n')), terminator: 10 };
        expect(outcomeOf((checker) => checkBatch(batch, checker))).toEqual(
          outcomeOf((checker) => lines.forEach((line) => checker.addText(line))),
        );
      }
    }
  });

  test('takes for canonical only what is strict JSON and its own JCS', () => {
    let taken = 0;
    const property = fc.property(json, edits, (value, edit) => {
      const bytes = Buffer.from(edit(canonicalJson(value)));
      if (endOfCanonical(bytes, 0) !== bytes.length) return;
      taken++;
      expect(canonicalJson(parseStrictJson(bytes.toString()))).toBe(bytes.toString());
    });
    fc.assert(property, { seed, numRuns: 10_000 });
    expect(taken).toBeGreaterThan(1000);
  });

  test.each([
    '{"b":1,"a":2}',
    '{"a":1,"a":1}',
    '{"a!":1,"a":2}',
    '-0',
    '01',
    '1.0',
    '1E+21',
    '9007199254740992',
    '"\\/"',
    '"\\u0041"',
    '[1, 2]',
  ])('leaves %s to the plain path', (text) => {
    expect(endOfCanonical(Buffer.from(text), 0)).not.toBe(text.length);
  });

  test('gives the verdict of the plain path, also where the hashes are made to fit bad text', () => {
    let taken = 0;
    const event = fc.record({
      payload: json,
      ms: fc.nat(1),
      edit: edits,
      part: fc.constantFrom('none', 'none', 'none', 'payload', 'time', 'type', 'hash', 'line'),
      withhold: fc.boolean(),
    });
    const property = fc.property(fc.array(event, { minLength: 2, maxLength: 4 }), (drafts) => {
      let head = '0'.repeat(64);
      const lines = drafts.map(({ payload, ms, edit, part, withhold }, index) => {
        const spelt = (name: string, text: string) =>
          part === name ? edit(text).toWellFormed() : text;
        const [text, type, time] = [
          spelt('payload', strictSpelling(canonicalJson(payload))),
          spelt('type', 'tool'),
          spelt('time', new Date(index * ms).toISOString()),
        ];
        const [prev, payloadHash] = [head, spelt('hash', sha256(text))];
        head = eventHash(index + 1, type, time, payloadHash, prev);
        return spelt(
          'line',
          `{"seq_number":${index + 1},"event_type":"${type}","timestamp":"${time}","payload_hash":"${payloadHash}","prev_hash":"${prev}","event_hash":"${head}"${withhold ? '' : `,"payload":${text}`}}`,
        );
      });
      const batch = { bytes: Buffer.from(lines.join('\n')), terminator: 10 };
      const texts = lines
        .flatMap((line) => line.split('\n'))
        .filter((line) => /[^ \t\r]/.test(line));
      const plain = outcomeOf((checker) => texts.forEach((text) => checker.addText(text)));
      expect(outcomeOf((checker) => checkBatch(batch, checker))).toEqual(plain);
      const alone = checkBatchAlone(batch);
      expect(alone?.from.count === 0 ? alone : undefined).toEqual(plain.run);
      taken += readUsualEvents(batch.bytes, 0, 10, 0)?.run.to.count ?? 0;
    });
    fc.assert(property, { seed, numRuns: 4000 });
    expect(taken).toBeGreaterThan(2000);
  });
});
