import { useOutside } from './hooks.ts';

/** Where the person is: `#/sessions/ID?tab=usage`. The fragment never reaches the daemon. */
export interface Place {
  section: string;
  id?: string;
  query: URLSearchParams;
}

export function currentPlace(): Place {
  const [path = '', query] = location.hash.slice(2).split('?');
  const [section = '', id] = path.split('/');
  return { section, id, query: new URLSearchParams(query) };
}

export const usePlace = (): Place => useOutside(window, 'hashchange', currentPlace);

export const hrefOf = (path: string, query?: Record<string, string>): string =>
  `#/${path}${query ? `?${new URLSearchParams(query)}` : ''}`;

export const go = (path: string, query?: Record<string, string>): void => location.assign(hrefOf(path, query));
