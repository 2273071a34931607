import { encodeUtf8, toBase64, toHex } from '@aegis/evidence';
import type { AsyncKey } from '@aegis/sdk/browser';

const STORE = 'sign-in';

export interface SignIn {
  cell: string;
  agent: string;
  publicKey: string;
  /** Not extractable: a script can use it, and can never read it. */
  privateKey: CryptoKey;
}

export async function makeKey(): Promise<Pick<SignIn, 'publicKey' | 'privateKey'>> {
  const { publicKey, privateKey } = await crypto.subtle.generateKey('Ed25519', false, ['sign']);
  const raw = await crypto.subtle.exportKey('raw', publicKey);
  return { publicKey: toHex(new Uint8Array(raw)), privateKey };
}

export function signerFor({ publicKey, privateKey }: SignIn): AsyncKey {
  return {
    publicKey,
    sign: async (text) => {
      const bytes = encodeUtf8(text) as BufferSource;
      return toBase64(new Uint8Array(await crypto.subtle.sign('Ed25519', privateKey, bytes)));
    },
  };
}

export function loadSignIn(): Promise<SignIn | undefined> {
  return transact((store) => store.get(STORE) as IDBRequest<SignIn | undefined>);
}

export async function saveSignIn(signIn: SignIn): Promise<void> {
  await transact((store) => store.put(signIn, STORE));
}

/** Leaves alone a newer sign-in, which another tab may have made. */
export async function forgetSignIn({ publicKey }: SignIn): Promise<void> {
  if ((await loadSignIn())?.publicKey === publicKey) await transact((store) => store.delete(STORE));
}

function transact<T>(ask: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(new Error('this browser does not let the page store a key'));
    const opening = indexedDB.open('aegis');
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onerror = fail;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(STORE, 'readwrite');
      const request = ask(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = fail;
      opening.result.close();
    };
  });
}
