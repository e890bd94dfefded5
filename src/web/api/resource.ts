import {useLayoutEffect, useState} from 'preact/hooks';
import {remember} from '../lib/collections';
import {useLatest} from '../lib/hooks';
import {withQuery} from '../lib/router';
import type {Store} from '../lib/store';
import {activity, RETRY_MS} from './activity';
import {type ApiError, asApiError, get, request} from './client';

/** Neither is set while it first loads. While the daemon is away, both may be. */
export interface Resource<T> {
  data?: T;
  error?: ApiError;
}

export interface Options<T> {
  /** Also asks this often, for what changes without any activity: estimates, runners, a log's length. */
  everyMs?: (data: T) => number | null;
  /** It can no longer change, so one answer is enough. */
  final?: boolean;
  /** Also asks whenever this changes. */
  alsoOn?: Store<number>;
  /** Shows the last path's data until this one's is here, so that a filter does not blank the view. */
  keep?: boolean;
  /** Gives the document as JSON text. */
  load?: (path: string, init: RequestInit) => Promise<string>;
}

const MOST_REMEMBERED = 24;

/** Going back shows a view at once; and a reply that has not changed keeps its object, so nothing is redrawn. */
const replies = new Map<string, {text: string; data: unknown}>();

export function forgetReplies(): void {
  replies.clear();
}

function follow<T>(path: string, options: () => Options<T>, show: (resource: Resource<T>) => void): () => void {
  const stop = new AbortController();
  let last = replies.get(path);
  let timer: number | undefined;
  let busy = false, outdated = false, done = false;

  /** Returns how soon to ask again, if at all. */
  async function attempt(): Promise<number | null> {
    try {
      const {load = request, final = false} = options();
      const text = await load(path, {signal: stop.signal});
      if (stop.signal.aborted) return null;
      done = final;
      if (text !== last?.text) last = {text, data: JSON.parse(text)};
      remember(replies, path, last, MOST_REMEMBERED);
      show({data: last.data as T});
      return options().everyMs?.(last.data as T) ?? null;
    } catch (thrown) {
      if (stop.signal.aborted) return null;
      const error = asApiError(thrown);
      show({data: error.passes ? last?.data as T | undefined : undefined, error});
      return error.passes ? RETRY_MS : null;
    }
  }

  async function ask(): Promise<void> {
    outdated = busy;
    if (busy || done) return;
    clearTimeout(timer);
    busy = true;
    const started = performance.now();
    const againMs = await attempt();
    busy = false;
    // A slow route gets a rest as long as its work.
    const waitMs = outdated ? Math.min(performance.now() - started, RETRY_MS) : againMs;
    if (waitMs !== null && !stop.signal.aborted) timer = setTimeout(() => document.hidden || void ask(), waitMs);
  }

  void ask();
  const subscriptions = [activity, options().alsoOn].map((store) => store?.subscribe(() => void ask()));
  return () => {
    stop.abort();
    clearTimeout(timer);
    for (const unsubscribe of subscriptions) unsubscribe?.();
  };
}

/** A document of the API, kept up to date. With a null path nothing is asked for. */
export function useResource<T>(path: string | null, options: Options<T> = {}): Resource<T> {
  const [shown, setShown] = useState<Resource<T> & {path?: string}>({});
  const latest = useLatest(options);
  useLayoutEffect(() => {
    if (path === null) return;
    return follow<T>(path, () => latest.current, (next) => setShown((old) => {
      const same = old.path === path && old.data === next.data && old.error?.message === next.error?.message;
      return same ? old : {...next, path};
    }));
  }, [path, latest]);
  if (path === null) return {};
  if (shown.path === path) return shown;
  const known = replies.get(path)?.data as T | undefined;
  return {data: known ?? (options.keep ? shown.data : undefined)};
}

/** A `load` for a route that answers with text. */
export async function asText(path: string, init: RequestInit): Promise<string> {
  return JSON.stringify(await request(path, init));
}

/** A `load` that gives the list under `key`, from all its pages. */
export function allOf(key: string): (path: string, init: RequestInit) => Promise<string> {
  return async (path, init) => {
    const items: unknown[] = [];
    for (let page = 1; ; page++) {
      const reply = await get<Record<string, unknown>>(withQuery(path, {per_page: 1000, page}), init);
      const more = reply[key] as unknown[];
      items.push(...more);
      if (more.length === 0 || items.length >= Number(reply.total_count)) return JSON.stringify(items);
    }
  };
}
