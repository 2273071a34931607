// A client written from docs/http.md and spec/formats.md. It imports nothing of AEGIS, so where it
// works, those pages say enough.
import * as crypto from 'node:crypto';

export interface PlainProfile {
  url: string;
  trust: { cell: string; custody_sealing_key: string };
  agent: string;
  key: crypto.KeyObject;
}

export interface PlainReply {
  status: number;
  headers: Headers;
  bytes: Buffer;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- it is what the tests examine
  body: any;
}

export class PlainClient {
  /** Hears every exchange. */
  onReply?: (method: string, path: string, reply: PlainReply) => void;
  private readonly sealing = crypto.generateKeyPairSync('x25519').privateKey;

  constructor(readonly profile: PlainProfile) {}

  get sealingKey(): string {
    return publicKeyHex(this.sealing);
  }

  /** @param overrides Replace fields of the envelope before it is signed. */
  envelope(requests: (object | string)[], overrides: Record<string, string> = {}): string {
    const texts = requests.map((one) => (typeof one === 'string' ? one : JSON.stringify(one)));
    const { agent, cell, expires_at, issued_at, key } = {
      agent: this.profile.agent,
      cell: this.profile.trust.cell,
      key: publicKeyHex(this.profile.key),
      ...validity(0, 90_000),
      ...overrides,
    };
    const root = merkleRoot(texts.map(requestHash)).toString('hex');
    const statement = { agent, cell, expires_at, format: 'aegis-request/1', issued_at, key, root };
    const signature = crypto
      .sign(null, Buffer.from(JSON.stringify(statement)), this.profile.key)
      .toString('base64');
    return JSON.stringify({ cell, agent, key, issued_at, expires_at, requests: texts, signature });
  }

  submit(envelope: string | Uint8Array): Promise<PlainReply> {
    return this.fetch('POST', '/v1/submit', envelope);
  }

  /** The answer to one request, or its refusal. */
  async ask(request: object | string, path = '/v1/submit'): Promise<PlainReply['body']> {
    const { body } = await this.fetch('POST', path, this.envelope([request]));
    return body.answers?.[0] ?? body;
  }

  async upload(content: string | Uint8Array): Promise<{ hash: string; reply: PlainReply }> {
    const body = Buffer.concat([crypto.randomBytes(32), Buffer.from(content)]);
    const hash = sha256(body).toString('hex');
    return { hash, reply: await this.attachment('upload', hash, body) };
  }

  attachment(kind: 'upload' | 'download', hash: string, body?: Uint8Array): Promise<PlainReply> {
    return this.fetch(kind === 'upload' ? 'PUT' : 'GET', '/v1/attachments', body, {
      'aegis-envelope': this.envelope([{ kind, hash }]),
    });
  }

  unseal({ id, sealed }: { id: string; sealed: string }): string {
    const bytes = Buffer.from(sealed, 'base64');
    const text = bytes.subarray(12, -16);
    const cipher = crypto
      .createDecipheriv('chacha20-poly1305', this.secret(), bytes.subarray(0, 12), TAG)
      .setAAD(Buffer.from(id), { plaintextLength: text.length })
      .setAuthTag(bytes.subarray(-16));
    return Buffer.concat([cipher.update(text), cipher.final()]).toString();
  }

  /** The request that stages a secret, and the version that names it. */
  staging(credential: string, value: string): { request: object; version: string } {
    const salted = crypto.randomBytes(32).toString('hex') + value;
    const nonce = crypto.randomBytes(12);
    const cipher = crypto
      .createCipheriv('chacha20-poly1305', this.secret(), nonce, TAG)
      .setAAD(Buffer.from(credential), { plaintextLength: Buffer.byteLength(salted) });
    const parts = [nonce, cipher.update(salted), cipher.final(), cipher.getAuthTag()];
    const sealed = Buffer.concat(parts).toString('base64');
    return {
      request: { kind: 'stage_secret', credential, sealing_key: this.sealingKey, sealed },
      version: sha256(Buffer.from(`${credential}\n${salted}`)).toString('hex'),
    };
  }

  async fetch(
    method: string,
    path: string,
    body?: string | Uint8Array,
    headers: Record<string, string> = {},
  ): Promise<PlainReply> {
    const response = await fetch(this.profile.url + path, { method, body, headers });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    const reply = {
      status: response.status,
      headers: response.headers,
      bytes,
      body: isJson ? JSON.parse(bytes.toString()) : undefined,
    };
    this.onReply?.(method, path, reply);
    return reply;
  }

  private secret(): Buffer {
    const custody = this.profile.trust.custody_sealing_key;
    const x = Buffer.from(custody, 'hex').toString('base64url');
    const publicKey = crypto.createPublicKey({
      format: 'jwk',
      key: { kty: 'OKP', crv: 'X25519', x },
    });
    const point = crypto.diffieHellman({ privateKey: this.sealing, publicKey });
    return sha256(point, Buffer.from([this.sealingKey, custody].sort().join(''), 'hex'));
  }
}

const TAG = { authTagLength: 16 };

/** An envelope's times, from a clock that is `skewMs` ahead. */
export function validity(
  skewMs: number,
  lifeMs: number,
): Record<'issued_at' | 'expires_at', string> {
  const issuedMs = Date.now() + skewMs;
  return {
    issued_at: new Date(issuedMs).toISOString(),
    expires_at: new Date(issuedMs + lifeMs).toISOString(),
  };
}

export function releaseRequest(resource: string, fields: object = {}): object {
  const idempotency_key = crypto.randomUUID();
  return { kind: 'release', idempotency_key, action: 'deploy', resource, ...fields };
}

export function requestHash(text: string): Buffer {
  return sha256(Buffer.of(0), Buffer.from(text));
}

export function publicKeyHex(key: crypto.KeyObject): string {
  return Buffer.from(key.export({ format: 'jwk' }).x ?? '', 'base64url').toString('hex');
}

function merkleRoot(hashes: Buffer[]): Buffer {
  if (hashes.length <= 1) return hashes[0] ?? sha256();
  const split = 2 ** Math.floor(Math.log2(hashes.length - 1));
  return sha256(Buffer.of(1), merkleRoot(hashes.slice(0, split)), merkleRoot(hashes.slice(split)));
}

function sha256(...parts: Uint8Array[]): Buffer {
  return crypto.createHash('sha256').update(Buffer.concat(parts)).digest();
}
