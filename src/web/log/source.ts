// A log is read in windows around what is on show, so its length costs neither time nor memory.
import {useEffect, useLayoutEffect, useMemo, useRef} from 'preact/hooks';
import {RETRY_MS} from '../api/activity';
import {type ApiError, asApiError, get, request} from '../api/client';
import {type Resource, useResource} from '../api/resource';
import type {Job, Outline} from '../api/runs';
import {remember} from '../lib/collections';
import {jobPath} from '../lib/links';
import {withQuery} from '../lib/router';
import {Store, useStore} from '../lib/store';

export const FOLLOW_MS = 1000;
const WINDOW_LINES = 250;
const MOST_WINDOWS = 400;
const MOST_REQUESTS = 3;

const windowOf = (line: number): number => Math.floor(line / WINDOW_LINES);

class LogLines {
  /** Changes with each answer. */
  readonly latest = new Store<{error?: ApiError}>({});
  private readonly windows = new Map<number, string[]>();
  private readonly loading = new Set<number>();
  private readonly stop = new AbortController();
  private wanted: number[] = [];

  constructor(private readonly job: number, private readonly timestamps: boolean) {}

  at(line: number): string | undefined {
    return this.windows.get(windowOf(line))?.[line % WINDOW_LINES];
  }

  /** Replaces what was wanted before, so windows that were scrolled past are never asked for. */
  want(lines: number[]): void {
    this.wanted = lines;
    for (const line of lines) {
      if (this.loading.size >= MOST_REQUESTS || this.stop.signal.aborted) return;
      if (this.at(line) === undefined && !this.loading.has(windowOf(line))) void this.load(line);
    }
  }

  close(): void {
    this.stop.abort();
  }

  private async load(line: number): Promise<void> {
    const index = windowOf(line);
    this.loading.add(index);
    // The last window of a running job grows.
    const known = this.windows.get(index) ?? [];
    const first = index * WINDOW_LINES;
    const query = {from: first + known.length, to: first + WINDOW_LINES, timestamps: this.timestamps};
    try {
      const text = await request(withQuery(`${jobPath(this.job)}/log`, query), {signal: this.stop.signal});
      remember(this.windows, index, known.concat(text.split('\n').slice(0, -1)), MOST_WINDOWS);
      this.latest.set({});
    } catch (error) {
      this.latest.set({error: asApiError(error)});
    }
    setTimeout(() => {
      this.loading.delete(index);
      this.want(this.wanted);
    }, this.at(line) === undefined ? RETRY_MS : 0);
  }
}

export function useLines(job: number, timestamps: boolean, wanted: number[]): {lines: LogLines; error?: ApiError} {
  const lines = useMemo(() => new LogLines(job, timestamps), [job, timestamps]);
  useEffect(() => () => lines.close(), [lines]);
  useLayoutEffect(() => lines.want(wanted));
  return {lines, error: useStore(lines.latest).error};
}

/** The log's length, groups and errors. While the job runs, only what is new is read. */
export function useOutline(job: Job): Resource<Outline> {
  const known = useRef<Outline>({lines: 0, groups: [], errors: []});
  const final = job.status === 'completed';
  const load = async (path: string, init: RequestInit): Promise<string> => {
    const {lines, groups, errors} = known.current;
    const from = groups.find(([, end]) => end === null)?.[0] ?? lines;
    const more = await get<Outline>(withQuery(path, {from}), init);
    known.current = {
      lines: more.lines,
      groups: groups.filter(([first]) => first < from).concat(more.groups),
      errors: errors.filter((line) => line < from).concat(more.errors),
    };
    return JSON.stringify(known.current);
  };
  const everyMs = (): number | null => (final ? null : FOLLOW_MS);
  return useResource<Outline>(`${jobPath(job.id)}/log/outline`, {load, final, everyMs});
}
