import { useSyncExternalStore } from 'react';

export type Query = Record<string, string | undefined>;

/** What follows the `#`, which the browser never sends to the cell. */
export interface Route {
  page: string;
  rest: string[];
  query: Query;
}

export function useRoute(): Route {
  const [path = '', search] = useHash().slice(2).split('?');
  const [page = '', ...rest] = path.split('/');
  return { page, rest, query: Object.fromEntries(new URLSearchParams(search)) };
}

export function useHash(): string {
  return useSyncExternalStore(onHashChange, () => location.hash);
}

export function href(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]);
  return `#/${path}${given.length > 0 ? `?${new URLSearchParams(given).toString()}` : ''}`;
}

export function go(path: string, query?: Query): void {
  location.hash = href(path, query);
}

function onHashChange(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}
