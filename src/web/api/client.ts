import {Store} from '../lib/store';
import type {Diagnostic} from './workflows';

export class ApiError extends Error {
  /** `status` is 0 if the daemon did not answer. */
  constructor(readonly status: number, message: string, readonly diagnostics: Diagnostic[] = []) {
    super(message);
  }

  /** Whether asking again may help, though nothing else has changed. */
  get passes(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export function asApiError(error: unknown): ApiError {
  return error instanceof ApiError ? error : new ApiError(0, 'The daemon does not answer.');
}

/** Counts the requests that were refused for want of a session. */
export const refusals = new Store(0);

export const apiUrl = (path: string): string => `/api/v1${path}`;

async function errorOf(response: Response): Promise<ApiError> {
  // What stands in front of the daemon need not answer in JSON.
  const body = await response.json().catch(() => ({})) as {message?: string; errors?: Diagnostic[]};
  return new ApiError(response.status, body.message ?? `The request failed with ${response.status}.`, body.errors);
}

/** The body of a reply. It throws an ApiError for a refusal; `asApiError` names what else it may throw. */
export async function request(path: string, init: RequestInit = {}): Promise<string> {
  const response = await fetch(apiUrl(path), {cache: 'no-cache', ...init});
  if (response.ok) return response.text();
  if (response.status === 401 && path !== '/session') refusals.set(refusals.value + 1);
  throw await errorOf(response);
}

export async function get<T>(path: string, init?: RequestInit): Promise<T> {
  return JSON.parse(await request(path, init)) as T;
}

/** A form on another site cannot set this header, which is how the daemon knows that the page itself asks. */
export const FROM_PAGE = {'Weft-Page': '1'};

export function post<T>(path: string, body = '', headers: Record<string, string> = {}): Promise<T> {
  return get<T>(path, {method: 'POST', body, headers: {...FROM_PAGE, ...headers}});
}
