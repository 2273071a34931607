import { maySend, type Act, type Whoami } from '@aegis/protocol';
import type { AegisClient, BrowserConnection } from '@aegis/sdk/browser';
import { createContext, use } from 'react';

export interface Session {
  me: Whoami;
  /** This browser's. */
  publicKey: string;
  client: AegisClient;
  query: BrowserConnection['query'];
  signOut: () => Promise<void>;
  /** Leaves the console if the error says that the cell no longer takes this browser's key. */
  notice: (error: unknown) => void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  return use(SessionContext) as Session;
}

/** Only spares the operator a refusal: the cell decides. */
export function useMay(act: Act): boolean {
  return maySend({ kind: 'operator', roles: useSession().me.roles, via: 'browser' }, act);
}
