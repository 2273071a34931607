import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { canonicalJson, JsonError, parseCanonicalJson, parseStrictJson } from './index.ts';

function faultOf(operation: () => unknown) {
  try {
    operation();
    return undefined;
  } catch (error) {
    expect(error).toBeInstanceOf(JsonError);
    return error as JsonError;
  }
}
const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);

describe('parseStrictJson', () => {
  test.each([
    ['duplicate_key', '{"a":1,"a":1}'],
    ['duplicate_key', '[{"x":{"a":1,"b":{},"\\u0061":2}}]'],
    ['duplicate_key', '{"/":1,"\\/":2}'],
    ['duplicate_key', '{"😀":1,"\\uD83D\\ude00":2}'],
    ['duplicate_key', '{"__proto__":1,"__proto__":2}'],
    ['lone_surrogate', '"\ud800"'],
    ['lone_surrogate', '"\udc00\ud800"'],
    ['lone_surrogate', '["\\uD800"]'],
    ['lone_surrogate', '{"\\udfff":1}'],
    ['lone_surrogate', '"\\ud83d\\u0041"'],
    ['lone_surrogate', '"\\ud83d\ude00"'],
    ['lone_surrogate', '"\ud83d\\ude00"'],
    ['unsafe_integer', '9007199254740992'],
    ['unsafe_integer', '{"id":[-9007199254740993]}'],
    ['unsafe_integer', '9'.repeat(400)],
    ['number_overflow', '[-1e999]'],
    ['too_deep', nested(65)],
    ['too_deep', '{"a":'.repeat(200_000)],
    ...['', '{', '[1,]', '{"a":1,}', '{a:1}', '01', '1.', '-', 'NaN', '{} {}'].map((t) => [
      'syntax',
      t,
    ]),
    ...['"open', '"\\', '"\\x"', '"\\N"', '"\\U0041"', '"\n"', 'truer'].map((t) => ['syntax', t]),
  ])('refuses with %s (case %#)', (code, text) => {
    expect(faultOf(() => parseStrictJson(text!))?.code).toBe(code);
  });

  test.each([
    '{"a":{"a":1},"b":[{"a":1},{"a":2}]}',
    '{"__proto__":{"admin":true},"constructor":1,"toJSON":2}',
    '["\\ud83d\\uDE00","😀","\\\\ud800","9007199254740993"]',
    '[9007199254740991,-9007199254740991,0.10000000000000001,1E30,1e-999]',
    '\r\n {\t"a" : [ ] }\r\n\r\n',
    nested(64),
  ])('accepts case %#', (text) => {
    expect(parseStrictJson(text)).toEqual(JSON.parse(text));
  });

  test('names the cause and the place, and quotes nothing', () => {
    const messageOf = (text: string) => faultOf(() => parseStrictJson(text))?.message;
    expect(messageOf('{"hunter2":1,\n  "hunter2":2}')).toBe('duplicate key at line 2, column 3');
    expect(messageOf('{"a":hunter2}')).toBe('expected a JSON value at line 1, column 6');
    expect(messageOf('[12345678901234567890]')).toBe(
      'integer beyond 2^53-1 (send it as a string) at line 1, column 2',
    );
    expect(messageOf('\uFEFF{}')).toContain('byte order mark');
    expect(faultOf(() => parseCanonicalJson('{"a":hunter2}'))?.message).not.toContain('hunter2');
  });

  test('has the grammar of JSON.parse', () => {
    const piece = fc.constantFrom(...'{}[]",:\\-+.eEu01 \n\t\f\0a', 'null', '');
    const edited = fc
      .tuple(fc.json({ maxDepth: 3, stringUnit: 'binary' }), fc.nat(), fc.nat(1), piece)
      .map(([text, at, cut, added]) => {
        const place = at % (text.length + 1);
        return text.slice(0, place) + added + text.slice(place + cut);
      });
    const agrees = fc.property(edited, (text) => {
      const code = faultOf(() => parseStrictJson(text))?.code;
      if (code === 'syntax') expect(() => JSON.parse(text)).toThrow(SyntaxError);
      if (code === undefined) expect(parseStrictJson(text)).toEqual(JSON.parse(text));
    });
    fc.assert(agrees, { seed: 2, numRuns: 3000 });
  });
});

describe('canonicalJson', () => {
  test('keeps special keys as data, and rounds fractions as RFC 8785 says', () => {
    const value = parseStrictJson('{"toJSON":0.10000000000000001,"__proto__":{"b":-0.0,"a":4.50}}');
    expect(canonicalJson(value)).toBe('{"__proto__":{"a":4.5,"b":0},"toJSON":0.1}');
  });

  test.each([
    ['not_json', undefined],
    ['not_json', { a: NaN }],
    ['not_json', { a: 1n }],
    ['lone_surrogate', ['\\\ud800']],
    ['lone_surrogate', { '\udc00': 1 }],
  ])('refuses with %s (case %#)', (code, value) => {
    expect(faultOf(() => canonicalJson(value))?.code).toBe(code);
  });
});

describe('parseCanonicalJson', () => {
  test.each([
    ['not_canonical', '{"b":1,"a":2}'],
    ['not_canonical', '[{"9":1,"10":2}]'],
    ['not_canonical', '{"a":1,"a":1}'],
    ['not_canonical', '{"a": 1}'],
    ['not_canonical', '[1.0]'],
    ['not_canonical', '-0'],
    ['not_canonical', '1e2'],
    ['not_canonical', '[1e3 ]'],
    ['not_canonical', '{"b":1,"1":2}'],
    ['not_canonical', '"\\/"'],
    ['not_canonical', '{"a":"\\n","a":1}'],
    ['not_canonical', '1e999'],
    ['not_canonical', '9007199254740993'],
    ['not_canonical', '"\\u0061"'],
    ['not_canonical', '"\ud800"'],
    ['lone_surrogate', '"\\ud800"'],
    ['too_deep', nested(129)],
    ['too_deep', `{"b":0,"a":0,"c":${nested(50_000)}}`],
    ['syntax', '{'],
  ])('refuses with %s (case %#)', (code, text) => {
    expect(faultOf(() => parseCanonicalJson(text))?.code).toBe(code);
  });

  test.each(['{"10":1,"9":2}', '{"":0,"!":1,"0":2}', '"\\\\ud800"', nested(128)])(
    'accepts case %#',
    (text) => expect(parseCanonicalJson(text)).toEqual(JSON.parse(text)),
  );

  test('accepts a text exactly when it is the JCS of its value', () => {
    const exact = fc.property(fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' }), (value) => {
      const [canonical, plain] = [canonicalJson(value), JSON.stringify(value)];
      expect(canonicalJson(parseCanonicalJson(canonical))).toBe(canonical);
      expect(faultOf(() => parseCanonicalJson(plain)) === undefined).toBe(plain === canonical);
    });
    fc.assert(exact, { seed: 3, numRuns: 500 });
  });

  test('refuses canonical text with any edit that leaves it JSON but not JCS', () => {
    const leaf = fc.oneof(
      fc.integer({ min: -2000, max: 2000 }),
      fc.constantFrom('a"\n', '/', true),
    );
    const value = fc.dictionary(fc.constantFrom('a', 'b', '1'), fc.oneof(leaf, fc.array(leaf)));
    const piece = fc.constantFrom(...' \\/0e-.1ab', '', 'e2', '"a":1,', '\\u0061');
    const edit = fc.tuple(fc.nat(), fc.nat(2), piece);
    const agrees = fc.property(value, fc.array(edit, { maxLength: 2 }), (document, edits) => {
      const text = edits.reduce((before, [at, cut, added]) => {
        const place = at % (before.length + 1);
        return before.slice(0, place) + added + before.slice(place + cut);
      }, canonicalJson(document));
      if (faultOf(() => parseCanonicalJson(text))) return;
      expect(canonicalJson(JSON.parse(text))).toBe(text);
    });
    fc.assert(agrees, { seed: 4, numRuns: 20_000 });
  });
});
