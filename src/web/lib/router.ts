// The address holds all that a view shows, so that any view can be linked to.
import {Store, useStore} from './store';

export type Query = Record<string, string | number | boolean | null | undefined>;

/** The first segments for which the daemon serves the page. Other links are the browser's to follow. */
const PAGE_PATH = /^\/($|(runs|jobs|repos|runners|submit)(\/|$))/;

export const address = new Store(new URL(location.href));

/** Sets the parameters of `query` on `path`, and removes those that are empty. */
export function withQuery(path: string, query: Query): string {
  const url = new URL(path, location.origin);
  for (const [name, value] of Object.entries(query)) {
    if (value === '' || value === false || value === null || value === undefined) url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  return url.pathname + url.search + url.hash;
}

/** This view's address, with some parameters changed. */
export function here(changes: Query): string {
  return withQuery(location.pathname + location.search, changes);
}

export function navigate(to: string, how: 'push' | 'replace' = 'push'): void {
  const leaves = new URL(to, location.href).pathname !== location.pathname;
  history[how === 'push' ? 'pushState' : 'replaceState'](null, '', to);
  address.set(new URL(location.href));
  if (leaves) scrollTo(0, 0);
}

/** A filter is no step in the history: Back leaves the view. */
export function setParams(changes: Query): void {
  navigate(here(changes) + location.hash, 'replace');
}

export function useParam(name: string, fallback = ''): string {
  return useStore(address).searchParams.get(name) ?? fallback;
}

/** The parameter if it is one of `choices`, or else the first of them. */
export function useChoice<T extends string | number>(name: string, choices: readonly [T, ...T[]]): T {
  const value = useParam(name);
  return choices.find((choice) => String(choice) === value) ?? choices[0];
}

export function usePageNumber(): number {
  const page = Number(useParam('page'));
  return Number.isSafeInteger(page) && page > 0 ? page : 1;
}

export function isPlainClick(event: MouseEvent): boolean {
  return event.button === 0 && !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.altKey;
}

export function startRouting(): void {
  addEventListener('popstate', () => address.set(new URL(location.href)));
  addEventListener('click', (event) => {
    const link = event.target instanceof Element ? event.target.closest('a[href]') : null;
    if (!(link instanceof HTMLAnchorElement) || event.defaultPrevented || !isPlainClick(event)) return;
    if (link.origin !== location.origin || link.target || !PAGE_PATH.test(link.pathname)) return;
    event.preventDefault();
    navigate(link.href, link.href === location.href ? 'replace' : 'push');
  });
}
