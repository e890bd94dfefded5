import type {ComponentChildren, JSX} from 'preact';
import {useEffect, useErrorBoundary, useLayoutEffect, useRef, useState} from 'preact/hooks';
import {daemonAway, refresh, watchActivity} from '../api/activity';
import {refusals} from '../api/client';
import {forgetReplies, useResource} from '../api/resource';
import {type Session, SessionContext} from '../api/session';
import {address} from '../lib/router';
import {useStore} from '../lib/store';
import {Empty, Loaded} from '../ui/feedback';
import {Header} from './header';
import {viewAt} from './routes';
import {SignIn} from './sign_in';

/** A fault in one view leaves the way to the others open. */
function Guarded({children}: {children: ComponentChildren}): JSX.Element {
  const [error] = useErrorBoundary(reportError) as [unknown, unknown];
  if (!error) return <>{children}</>;
  return <Empty title="This view could not be drawn">Reload the page. The browser's console has the fault.</Empty>;
}

function Site({session}: {session: Session}): JSX.Element {
  const path = useStore(address).pathname;
  const away = useStore(daemonAway);
  const [signingIn, setSigningIn] = useState(false);
  const main = useRef<HTMLElement>(null);
  const firstPath = useRef<string | null>(path);
  useEffect(watchActivity, []);
  useLayoutEffect(() => setSigningIn(false), [path, session.signed_in]);
  // As after a page load, the keyboard starts from the new view and not from the link that led there.
  useLayoutEffect(() => {
    if (firstPath.current === path) return;
    firstPath.current = null;
    main.current?.focus({preventScroll: true});
  }, [path]);
  return (
    <SessionContext.Provider value={session}>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>Skip to the content</button>
      <Header onSignIn={() => setSigningIn(true)}/>
      {away && <div class="away" role="alert">The daemon does not answer. This is how things last stood.</div>}
      <main ref={main} tabIndex={-1}>
        {signingIn ? <SignIn onCancel={() => setSigningIn(false)}/> : <Guarded key={path}>{viewAt(path)}</Guarded>}
      </main>
    </SessionContext.Provider>
  );
}

export function App(): JSX.Element {
  const session = useResource<Session>('/session', {alsoOn: refusals});
  const signedOut = session.error?.status === 401 || (session.error?.status === 429 && !session.data);
  useEffect(() => {
    if (!signedOut) return;
    forgetReplies();
    // Another tab may have signed in.
    addEventListener('focus', refresh);
    return () => removeEventListener('focus', refresh);
  }, [signedOut]);
  if (signedOut) return <main><SignIn/></main>;
  return <Loaded resource={session}>{(data) => <Site session={data}/>}</Loaded>;
}
