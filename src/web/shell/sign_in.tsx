import type {JSX} from 'preact';
import {useEffect, useRef} from 'preact/hooks';
import {signIn, ticketProblem} from '../api/session';
import {useTitle} from '../lib/hooks';
import {useStore} from '../lib/store';
import {ActionError, useAction} from '../ui/controls';
import {Notice} from '../ui/feedback';

/** It stands in for the view at the same address, so signing in leads to what was asked for. */
export function SignIn({onCancel}: {onCancel?: () => void}): JSX.Element {
  const token = useRef<HTMLInputElement>(null);
  const action = useAction();
  const problem = useStore(ticketProblem);
  useTitle('Sign in');
  useEffect(() => token.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    ticketProblem.set('');
    action.start(() => signIn(token.current?.value.trim() ?? ''));
  };
  return (
    <form class="card sign-in" onSubmit={submit}>
      <h1><img src="/assets/icon.svg" alt="" width={28} height={28}/>Sign in to Weft</h1>
      {problem && <Notice tone="warn">{problem}</Notice>}
      <label class="stacked">Token<input ref={token} type="password" autocomplete="current-password" required/></label>
      <ActionError action={action}/>
      <div class="actions">
        <button type="submit" class="primary" aria-disabled={action.busy}>Sign in</button>
        {onCancel && <button type="button" onClick={onCancel}>Go on without</button>}
      </div>
      <p class="muted">
        In a terminal, <code>weft open</code> signs you in. An admin can make you a token
        with <code>weft token add NAME --role submit</code>.
      </p>
    </form>
  );
}
