// A run, a job and a repository have the same path on the page as in the API.
import {type Query, withQuery} from './router';

export const runPath = (id: number): string => `/runs/${id}`;

/** `line` counts from 0, as the API does. Links count from 1, as people do. */
export const jobPath = (id: number, line?: number): string => `/jobs/${id}${line === undefined ? '' : `#L${line + 1}`}`;

export function repoPath(repo: string, rest = '', query: Query = {}): string {
  return withQuery(`/repos/${repo.split('/').map(encodeURIComponent).join('/')}${rest}`, query);
}

export const commitPath = (repo: string, sha: string): string => repoPath(repo, `/commits/${encodeURIComponent(sha)}`);

/** Whether an address that a stranger chose may become a link. */
export const isSafeUrl = (url: string): boolean => /^(https?:\/\/|mailto:)/i.test(url);
