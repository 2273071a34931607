import { expect, it } from 'vitest';
import { checkSubject, incidentFrom } from './subjects.ts';

it.each([
  ['image/jpeg', '\xff\xd8\xff\xe0'],
  ['image/png', '\x89PNG\r\n\x1a\n'],
  ['image/webp', 'RIFF\0\0\0\0WEBPVP8 '],
])('knows %s by its bytes', (media_type, start) => {
  expect(incidentFrom(Buffer.from(start, 'latin1'))).toMatchObject({ image: { media_type } });
});

it('reads a report the same with a BOM and CRLF', () => {
  expect(incidentFrom(Buffer.from('\ufeffa\r\nb\r\n'))).toEqual({
    kind: 'incident',
    report: 'a\nb',
  });
});

it.each([
  ['GIF89a\0\0', /neither/],
  [' \n', /empty/],
  [`The badge reader logs ${['ghp', 'A2'.repeat(18)].join('_')}`, /a token/],
  ['€'.repeat(9000), /too large/],
])('refuses what it cannot judge (%#)', (content, message) => {
  expect(() => incidentFrom(Buffer.from(content))).toThrow(message);
});

it('keeps all of a release or refuses it', () => {
  const release = { kind: 'release', agent: 'a', action: 'b', resource: 'c' };
  const params = JSON.parse('{"__proto__":{"force":true}}');
  expect(JSON.stringify(checkSubject({ ...release, params }))).toContain('force');
  expect(() => checkSubject({ ...release, params: { pad: 'x'.repeat(30_000) } })).toThrow(
    'too large',
  );
});
