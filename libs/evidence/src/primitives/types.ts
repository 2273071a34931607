export interface Signer {
  publicKey: string;
  sign(message: string | Uint8Array): string;
}

/**
 * What differs between Node and a browser. Both implementations give the same answers.
 * Keys and hashes are hex, signatures base64; callers have already checked their spelling.
 */
export interface Primitives {
  utf8Length(text: string): number;
  encodeUtf8(text: string): Uint8Array;
  toHex(bytes: Uint8Array): string;
  decodeHex(hex: string): Uint8Array;
  toBase64(bytes: Uint8Array): string;
  decodeBase64(text: string): Uint8Array;

  sha256(data: string | Uint8Array): string;
  /** RFC 6962's interior node: SHA-256(0x01 || left || right). */
  nodeHash(left: string, right: string): string;
  hmacSha256(key: Uint8Array, text: string): string;

  ed25519Signer(seed: Uint8Array): Signer;
  /** libsodium's rule: cofactorless, canonical A, R and S, and neither A nor R of small order. */
  ed25519Verify(publicKey: string, message: string | Uint8Array, signature: string): boolean;
  /** Whether the key is the canonical encoding of a point of prime order. */
  ed25519IsPrimeOrder(publicKey: string): boolean;

  x25519PublicKey(secret: Uint8Array): Uint8Array;
  /** Throws if the peer's point has low order. */
  x25519(secret: Uint8Array, peer: Uint8Array): Uint8Array;

  /** ChaCha20-Poly1305 as in RFC 8439; the tag ends the ciphertext. */
  encrypt(key: Uint8Array, nonce: Uint8Array, plaintext: Uint8Array, aad: Uint8Array): Uint8Array;
  /** Throws unless the tag is right. */
  decrypt(key: Uint8Array, nonce: Uint8Array, ciphertext: Uint8Array, aad: Uint8Array): Uint8Array;
}
