import { fromBase64, fromHex, isBase64, toBase64, toHex } from './encoding.ts';
import { EvidenceError } from './errors.ts';
import { isUsablePublicKey, signingKeyFromSeed, type SigningKey } from './keys.ts';
import { expectHex32 } from './shape.ts';

type Label = 'PRIVATE KEY' | 'PUBLIC KEY';

// RFC 8410: the DER of an Ed25519 key (PKCS#8 or SPKI) is a fixed prefix, then 32 bytes.
const DER_PREFIXES: Record<Label, string> = {
  'PRIVATE KEY': '302e020100300506032b657004220420',
  'PUBLIC KEY': '302a300506032b6570032100',
};

// What people pass by mistake, by PEM label and by the DER of the algorithm's identifier.
const KINDS_BY_LABEL: Record<string, string> = {
  'PRIVATE KEY': 'a private key',
  'PUBLIC KEY': 'a public key',
  'ENCRYPTED PRIVATE KEY': 'an encrypted private key',
  'OPENSSH PRIVATE KEY': 'an OpenSSH private key',
  'RSA PRIVATE KEY': 'an RSA key',
  'RSA PUBLIC KEY': 'an RSA key',
  'EC PRIVATE KEY': 'an EC key',
  'EC PARAMETERS': 'an EC key',
  CERTIFICATE: 'an X.509 certificate',
};
const KINDS_BY_ALGORITHM: [string, string][] = [
  ['06092a864886f70d010101', 'an RSA key'],
  ['06072a8648ce3d0201', 'an EC key'],
  ['06032b656e', 'an X25519 key'],
  ['06032b656f', 'an X448 key'],
  ['06032b6571', 'an Ed448 key'],
];

export function privateKeyToPem(key: SigningKey): string {
  return writePem('PRIVATE KEY', key.seed);
}

export function privateKeyFromPem(text: string): SigningKey {
  return signingKeyFromSeed(readPem('PRIVATE KEY', text));
}

export function publicKeyToPem(hex: string): string {
  return writePem('PUBLIC KEY', hex);
}

export function publicKeyFromPem(text: string): string {
  const publicKey = readPem('PUBLIC KEY', text);
  if (!isUsablePublicKey(publicKey)) throw wrongKind('PUBLIC KEY', 'a weak or invalid curve point');
  return publicKey;
}

function writePem(label: Label, keyHex: string): string {
  expectHex32(keyHex, 'a key');
  const body = toBase64(fromHex(DER_PREFIXES[label] + keyHex));
  return `-----BEGIN ${label}-----\n${body}\n-----END ${label}-----\n`;
}

function readPem(label: Label, text: string): string {
  const der = toHex(readBody(label, text));
  const prefix = DER_PREFIXES[label];
  if (der.startsWith(prefix) && der.length === prefix.length + 64) return der.slice(prefix.length);
  const kind = KINDS_BY_ALGORITHM.find(([algorithm]) => der.includes(algorithm))?.[1];
  throw wrongKind(label, kind ?? 'a damaged key or one in another encoding');
}

function readBody(label: Label, text: string): Uint8Array {
  const [begin, another] = text.matchAll(/-----BEGIN ([A-Z0-9 ]{1,40})-----/g);
  if (begin === undefined) throw wrongKind(label, describeNonPem(text));
  if (begin[1] !== label) {
    throw wrongKind(label, KINDS_BY_LABEL[begin[1] as string] ?? 'another kind of PEM block');
  }
  if (another !== undefined) throw wrongKind(label, 'more than one PEM block');
  const end = text.indexOf(`-----END ${label}-----`, begin.index);
  if (end < 0) throw wrongKind(label, 'a block with no END line');
  const body = text.slice(begin.index + begin[0].length, end).replace(/\s/g, '');
  if (!isBase64(body)) throw wrongKind(label, 'a block that is not base64');
  return fromBase64(body);
}

function describeNonPem(text: string): string {
  if (text.includes('\0')) return 'binary data or UTF-16 text';
  return text.trimStart().startsWith('ssh-') ? 'an OpenSSH public key' : 'no BEGIN line';
}

function wrongKind(label: Label, found: string): EvidenceError {
  const wanted = `an Ed25519 ${label.toLowerCase()} in PEM`;
  return new EvidenceError('structure', `expected ${wanted}, but found ${found}`);
}
