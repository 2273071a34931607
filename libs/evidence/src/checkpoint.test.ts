import { expect, test } from 'vitest';
import {
  formatVerifierKey,
  openCheckpoint,
  parseVerifierKey,
  sha256,
  signCheckpoint,
  signingKeyFromSeed,
} from './index.ts';

const key = signingKeyFromSeed('01'.repeat(32));
const otherKey = signingKeyFromSeed('02'.repeat(32));
const checkpoint = { origin: 'aegis/cell', size: 12, root: sha256('root') };
const verifier = { name: checkpoint.origin, publicKey: key.publicKey };
const note = signCheckpoint(checkpoint, key);
const body = note.slice(0, note.indexOf('\n—'));
const ownLine = note.slice(note.indexOf('—'));
const witnessLine = `— witness.example ${Buffer.alloc(76, 9).toString('base64')}\n`;

function signBody(text: string) {
  const id = Buffer.from(formatVerifierKey(verifier).split('+')[1]!, 'hex');
  const signature = Buffer.concat([id, Buffer.from(key.sign(text), 'base64')]);
  return `${text}\n— aegis/cell ${signature.toString('base64')}\n`;
}

test.each([
  ['as written', note],
  ['with a witness first', `${body}\n${witnessLine}${ownLine}`],
  ['with a witness last', note + witnessLine],
  ['beside another key of the same name', signCheckpoint(checkpoint, otherKey) + ownLine],
  ['with extension lines', signBody(`${body}extension\n`)],
  ['as an editor saves it', `\uFEFF${note.replaceAll('\n', '\r\n')}\r\n`],
])('a checkpoint opens %s', (_, text) => {
  expect(openCheckpoint(text, verifier)).toEqual(checkpoint);
});

test.each([
  ['signature', 'does not verify', note.replace('\n12\n', '\n13\n')],
  ['signature', 'no signature by this key', `${body}\n${witnessLine}`],
  ['signature', 'no signature by this key', signCheckpoint(checkpoint, otherKey)],
  ['certificate', 'other than', signBody(body.replace('aegis/cell', 'aegis/other'))],
  ['structure', 'blank line', body],
  ['structure', 'signature line', `${note}stray\n`],
  ['structure', 'at most 100', note + witnessLine.repeat(100)],
  ['structure', 'control characters', signBody(`${body}\x1b[2J\n`)],
  ['structure', 'size', signBody(body.replace('\n12\n', '\n012\n'))],
  ['structure', 'size', signBody(body.replace('\n12\n', '\n9007199254740993\n'))],
  ['structure', 'root', signBody('aegis/cell\n12\nAAAA\n')],
])('refuses for %s: %s', (check, cause, text) => {
  expect(() => openCheckpoint(text, verifier)).toThrow(
    expect.objectContaining({ check, message: expect.stringContaining(cause) }),
  );
});

test('an origin cannot add lines to the note', () => {
  expect(() => signCheckpoint({ ...checkpoint, origin: 'a\n99' }, key)).toThrow('no space or plus');
});

test('a verifier key reads back, and a wrong one names its fault', () => {
  const text = formatVerifierKey(verifier);
  expect(parseVerifierKey(`\uFEFF${text}\r\n`)).toEqual(verifier);
  expect(() => parseVerifierKey(`x${text}`)).toThrow('hash of its name and key');
  expect(() => parseVerifierKey(text.replace(/\+A/, '+B'))).toThrow('Ed25519');
  expect(() => parseVerifierKey(key.publicKey)).toThrow('name+id+key');
});
