// One long poll tells every view when to ask again. A browser gives a host just six connections, for all its tabs.
import {Store} from '../lib/store';
import {asApiError, get} from './client';

const LEAST_INTERVAL_MS = 1000;
export const RETRY_MS = 2000;

/** Goes up whenever what is on show may be out of date. */
export const activity = new Store(0);
export const daemonAway = new Store(false);

export function refresh(): void {
  activity.set(activity.value + 1);
}

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

async function poll(signal: AbortSignal): Promise<void> {
  let since: number | null = null;
  while (!signal.aborted) {
    try {
      const query: string = since === null ? '' : `?since=${since}&wait=30`;
      const {serial} = await get<{serial: number}>(`/activity${query}`, {signal, cache: 'no-store'});
      daemonAway.set(false);
      if (serial !== since) refresh();
      since = serial;
      await pause(LEAST_INTERVAL_MS);
    } catch (error) {
      if (signal.aborted) return;
      daemonAway.set(asApiError(error).passes);
      since = null;  // a daemon that has restarted counts anew
      await pause(RETRY_MS);
    }
  }
}

/** Follows the daemon while the tab is on show. Returns what stops it. */
export function watchActivity(): () => void {
  let polling = new AbortController();
  const restart = (): void => {
    polling.abort();
    polling = new AbortController();
    if (!document.hidden) void poll(polling.signal);
  };
  restart();
  document.addEventListener('visibilitychange', restart);
  return () => {
    polling.abort();
    document.removeEventListener('visibilitychange', restart);
  };
}
