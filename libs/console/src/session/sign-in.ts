import { signingKeyFromSeed } from '@aegis/evidence';
import { parseSignInLink, type RefusalCode } from '@aegis/protocol';
import { connectFromBrowser, RefusedError, type BrowserConnection } from '@aegis/sdk/browser';
import {
  forgetSignIn,
  loadSignIn,
  makeKey,
  saveSignIn,
  signerFor,
  type SignIn,
} from './key-store.ts';
import type { Session } from './session.ts';

/** Relative, so that a proxy may serve the cell under a path. */
const CELL_URL = new URL('.', location.href).href;
const KEY_IS_DEAD: RefusalCode[] = ['revoked', 'bad_signature', 'unknown_agent', 'wrong_cell'];

/** Spends a link: its key vouches, once, for one that is made here. */
export async function spendLink(fragment: string): Promise<void> {
  const link = parseSignInLink(fragment);
  if (!link) throw new Error('this link is incomplete; copy all of it');
  const { cell, agent, seed } = link;
  const linkKey = signingKeyFromSeed(seed);
  const key = { ...linkKey, sign: (text: string) => Promise.resolve(linkKey.sign(text)) };
  const signIn = { cell, agent, ...(await makeKey()) };
  // Read first, so that a browser which stores nothing does not waste the link.
  const previous = await loadSignIn();
  const { query } = connectFromBrowser({ url: CELL_URL, cell, agent, key });
  await query({ kind: 'sign_in', key: signIn.publicKey });
  await saveSignIn(signIn);
  // Or a tab that is still open would outlast the next sign-out. It may well have ended already.
  if (previous)
    await connectAs(previous)
      .query({ kind: 'sign_out', key: previous.publicKey })
      .catch(() => undefined);
}

/** @param onEnd Gets the cell's reason, unless the operator signed out here. */
export async function resume(onEnd: (why?: Error) => void): Promise<Session | undefined> {
  const signIn = await loadSignIn();
  if (!signIn) return undefined;
  const { publicKey } = signIn;
  const connection = connectAs(signIn);
  const { query } = connection;
  const end = ender(signIn, onEnd);
  const notice = (error: unknown): void => {
    if (error instanceof RefusedError && KEY_IS_DEAD.includes(error.refusal.code)) void end(error);
  };
  const me = await query({ kind: 'whoami' }).catch((error: unknown) => {
    notice(error);
    throw error;
  });
  const signOut = async (): Promise<void> => {
    await query({ kind: 'sign_out', key: publicKey });
    await end();
  };
  return { me, publicKey, client: connection.client(me.trust), query, signOut, notice };
}

function connectAs(signIn: SignIn): BrowserConnection {
  return connectFromBrowser({ ...signIn, url: CELL_URL, key: signerFor(signIn) });
}

function ender(signIn: SignIn, onEnd: (why?: Error) => void): (why?: Error) => Promise<void> {
  let ending: Promise<void> | undefined;
  return (why) => (ending ??= forgetSignIn(signIn).then(() => onEnd(why)));
}
