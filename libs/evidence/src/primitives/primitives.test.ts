import * as chosen from '#primitives';
import { bytesToNumberLE, numberToBytesLE } from '@noble/curves/utils.js';
import { Point, verifyAsync } from '@noble/ed25519';
import { build } from 'esbuild';
import fc from 'fast-check';
import { createCipheriv, createHash } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import * as evidence from '../index.ts';
import * as native from './native.ts';
import * as portable from './portable.ts';
import type { Primitives } from './types.ts';

const implementations: [string, Primitives][] = Object.entries({ native, portable });
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex');

const { n: order, p: prime } = Point.CURVE();
const message = Buffer.from('release');
const [a, r] = [123456789n, 987654321n];
const [A, R] = [Point.BASE.multiply(a), Point.BASE.multiply(r)];
const order8 = Point.fromHex('c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a');
const torsion = [0n, 1n, 2n, 3n, 4n, 5n, 6n, 7n].map((times) => order8.multiplyUnsafe(times));

/** Signs with S = nonce + k * secret, whatever points the key and R claim to be. */
function craft(key: Uint8Array, secret: bigint, rBytes: Uint8Array, nonce: bigint, addToS = 0n) {
  const digest = createHash('sha512').update(rBytes).update(key).update(message).digest();
  const k = bytesToNumberLE(digest) % order;
  const s = numberToBytesLE(((nonce + k * secret) % order) + addToS, 32);
  return { key, k, signature: Buffer.concat([rBytes, s]) };
}

test('Node gets the native primitives', () => {
  expect(chosen.sha256).toBe(native.sha256);
});

describe.each(implementations)('%s', (_, primitives) => {
  const accepts = ({ key, signature }: ReturnType<typeof craft>) =>
    primitives.ed25519Verify(hex(key), message, signature.toString('base64'));

  test('accepts a crafted signature that is honest', () => {
    expect(accepts(craft(A.toBytes(), a, R.toBytes(), r))).toBe(true);
  });

  test('refuses S + L', () => {
    expect(accepts(craft(A.toBytes(), a, R.toBytes(), r, order))).toBe(false);
  });

  test('refuses a key or an R of small order, even where the equation holds', () => {
    for (const point of torsion) {
      for (let nonce = 1n; nonce <= 16n; nonce++) {
        const rBytes = Point.BASE.multiply(nonce).toBytes();
        expect(accepts(craft(point.toBytes(), 0n, rBytes, nonce))).toBe(false);
      }
      expect(accepts(craft(A.toBytes(), a, point.toBytes(), 0n))).toBe(false);
      expect(accepts(craft(A.add(order8).toBytes(), a, point.toBytes(), 0n))).toBe(false);
    }
  });

  test('refuses other spellings of the identity as key or R', () => {
    for (const y of [prime + 1n, 1n + 2n ** 255n, prime + 1n + 2n ** 255n]) {
      const spelling = numberToBytesLE(y, 32);
      expect(accepts(craft(spelling, 0n, R.toBytes(), r))).toBe(false);
      expect(accepts(craft(A.toBytes(), a, spelling, 0n))).toBe(false);
    }
  });

  test('refuses signatures that hold only with the cofactor', async () => {
    for (const point of torsion.slice(1)) {
      const crafted = craft(A.toBytes(), a, R.add(point).toBytes(), r);
      expect(await verifyAsync(crafted.signature, message, crafted.key, { zip215: false })).toBe(
        true,
      );
      expect(accepts(crafted)).toBe(false);
    }
  });

  test('under a key of mixed order, accepts exactly where the torsion cancels', () => {
    const verdicts = [];
    for (let nonce = 1n; nonce <= 6n; nonce++) {
      for (const [times, point] of torsion.entries()) {
        const rBytes = Point.BASE.multiply(nonce).add(point).toBytes();
        const crafted = craft(A.add(order8).toBytes(), a, rBytes, nonce);
        verdicts.push(accepts(crafted));
        expect(verdicts.at(-1)).toBe((crafted.k + BigInt(times)) % 8n === 0n);
      }
    }
    expect(verdicts).toContain(true);
  });

  test('only canonical points of prime order are fit to be keys', () => {
    expect(primitives.ed25519IsPrimeOrder(A.toHex())).toBe(true);
    const mixed = torsion.slice(1).map((point) => A.add(point));
    for (const point of [...torsion, ...mixed]) {
      expect(primitives.ed25519IsPrimeOrder(point.toHex()), point.toHex()).toBe(false);
    }
    for (const y of [2n, prime + 3n]) {
      expect(primitives.ed25519IsPrimeOrder(hex(numberToBytesLE(y, 32)))).toBe(false);
    }
  });

  test('X25519 refuses points of low order', () => {
    const order8U = 0xb8495f16056286fdb1329ceb8d09da6ac49ff1fae35616aeb8413b7c7aebe0n;
    for (const u of [0n, 1n, order8U, prime - 1n, prime, prime + 1n]) {
      expect(() => primitives.x25519(Buffer.alloc(32, 7), numberToBytesLE(u, 32))).toThrow();
    }
  });

  test("encrypts as OpenSSL's ChaCha20-Poly1305 does", () => {
    const [key, nonce, aad] = [Buffer.alloc(32, 1), Buffer.alloc(12, 2), Buffer.from('context')];
    const cipher = createCipheriv('chacha20-poly1305', key, nonce, { authTagLength: 16 });
    cipher.setAAD(aad, { plaintextLength: message.length });
    const expected = Buffer.concat([cipher.update(message), cipher.final(), cipher.getAuthTag()]);
    expect(hex(primitives.encrypt(key, nonce, message, aad))).toBe(hex(expected));
    expect(hex(primitives.decrypt(key, nonce, expected, aad))).toBe(hex(message));
    expect(() => primitives.decrypt(key, nonce, expected, Buffer.from('other'))).toThrow();
  });

  test('a node hash refuses text that is not hex', () => {
    expect(() => primitives.nodeHash('zz'.repeat(32), '00'.repeat(32))).toThrow();
  });
});

test('both give the same answers', () => {
  const bytes32 = fc.uint8Array({ minLength: 32, maxLength: 32 });
  const agree = fc.property(bytes32, bytes32, fc.string({ unit: 'binary' }), (one, two, text) => {
    const [fromNative, fromPortable] = implementations.map(([, primitives]) => [
      primitives.utf8Length(text),
      primitives.toHex(primitives.encodeUtf8(text)),
      primitives.toBase64(primitives.decodeHex(hex(one))),
      hex(primitives.decodeBase64(primitives.toBase64(two.subarray(3)))),
      primitives.sha256(text),
      primitives.sha256(one),
      primitives.nodeHash(hex(one), hex(two)),
      primitives.hmacSha256(one, text),
      primitives.ed25519Signer(one).sign(text),
      primitives.ed25519IsPrimeOrder(hex(two)),
      hex(primitives.x25519(one, primitives.x25519PublicKey(two))),
    ]);
    expect(fromPortable).toEqual(fromNative);
  });
  fc.assert(agree, { seed: 1, numRuns: 30 });
});

describe('bundled for a browser', () => {
  const bundle = async (contents: string) => {
    const result = await build({
      stdin: { contents, resolveDir: fileURLToPath(new URL('..', import.meta.url)) },
      platform: 'browser',
      globalName: 'evidence',
      bundle: true,
      minify: true,
      write: false,
    });
    return result.outputFiles[0]!.text;
  };

  test('it opens what Node signed and sealed, with no Node API in reach', async () => {
    const code = await bundle("export * from './index.ts'");
    const globals = { TextEncoder, TextDecoder, Uint8Array, crypto };
    const browser: typeof evidence = runInNewContext(`${code}; evidence`, globals);

    const key = browser.generateSigningKey();
    const chain = { chain_id: 'cell', agent_id: 'capture', created_at: '2027-01-02T08:00:00.000Z' };
    const { block, bytes } = evidence.sealBlock(
      {
        chain,
        count: 0,
        head: evidence.genesisHash(chain),
        issuedAt: chain.created_at,
        nonce: 'n',
        read: { sequence: 0, heads: {} },
        events: ['{}', '{"a":"é😀"}', '{"b":1}'].map((payload) => ({ type: 'note', payload })),
      },
      evidence.signingKeyFromSeed(key.seed),
    );
    expect(browser.openBlock(bytes, key.publicKey).tree.root).toBe(block.tree.root);

    const own = browser.sealingKeyFromSeed(key.seed);
    const peer = evidence.sealingKeyFromSeed(evidence.randomHex(32));
    const sealed = evidence.seal(evidence.sharedSecret(peer, own.publicKey), 'token', 'lease');
    expect(browser.unseal(browser.sharedSecret(own, peer.publicKey), sealed, 'lease')).toBe(
      'token',
    );
  });

  test('what is not imported is left out', async () => {
    const code = await bundle("export { JsonError } from './index.ts'");
    expect(code.length).toBeLessThan(2000);
  });
});
