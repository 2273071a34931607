export const SIGN_IN_FRAGMENT = '#/sign-in/';

export interface SignInLink {
  cell: string;
  agent: string;
  /** Of the link's key. It is the secret, and a browser sends no fragment. */
  seed: string;
}

export function signInLink(url: string, { cell, agent, seed }: SignInLink): string {
  return `${url.replace(/\/$/, '')}/${SIGN_IN_FRAGMENT}${agent}/${cell}/${seed}`;
}

export function parseSignInLink(fragment: string): SignInLink | undefined {
  const [, agent, cell, seed] =
    /^([\w.:@-]+)\/(\w+)\/([0-9a-f]{64})$/.exec(fragment.slice(SIGN_IN_FRAGMENT.length)) ?? [];
  return agent && cell && seed ? { cell, agent, seed } : undefined;
}
