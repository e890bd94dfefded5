import {createContext} from 'preact';
import {useContext} from 'preact/hooks';
import {navigate} from '../lib/router';
import {Store} from '../lib/store';
import {refresh} from './activity';
import {ApiError, asApiError, FROM_PAGE, post, request} from './client';
import {forgetReplies} from './resource';

export interface Session {
  name: string;
  role: 'read' | 'submit';
  signed_in: boolean;
  /** It shows the results of `weft run`, whose repositories are not registered. */
  local: boolean;
  repositories: string[];
  version: string;
}

export const SessionContext = createContext<Session | null>(null);

/** For the views, which are only drawn once there is a session. */
export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('a view was drawn without a session');
  return session;
}

export const useMaySubmit = (): boolean => useSession().role === 'submit';

/** The daemon answers with a cookie that scripts cannot read. The token itself is kept nowhere. */
export async function signIn(token: string): Promise<void> {
  // `fetch` would throw on these, which would read as a daemon that is away.
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, 'That is no token: it has spaces or unusual characters.');
  await post('/session', '', {Authorization: `Bearer ${token}`});
  forgetReplies();
  refresh();
}

export async function signOut(): Promise<void> {
  await request('/session', {method: 'DELETE', headers: FROM_PAGE});
  forgetReplies();
  refresh();
}

export const ticketProblem = new Store('');

/** `weft open` passes a ticket in the fragment, which is sent to no server and must not stay in the history. */
export async function redeemTicket(): Promise<void> {
  const ticket = /^#ticket=(.+)/.exec(location.hash)?.[1];
  if (!ticket) return;
  navigate(location.pathname + location.search, 'replace');
  try {
    await signIn(ticket);
  } catch (thrown) {
    const error = asApiError(thrown);
    ticketProblem.set(error.passes ? error.message : 'That link was used before, or is too old. Run weft open again.');
  }
}
