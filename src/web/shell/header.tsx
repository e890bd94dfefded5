import type {JSX} from 'preact';
import {useLayoutEffect, useRef} from 'preact/hooks';
import {signOut, useSession} from '../api/session';
import {unique} from '../lib/collections';
import {repoPath} from '../lib/links';
import {address, navigate} from '../lib/router';
import {useStore} from '../lib/store';
import {ActionButton} from '../ui/controls';
import {Badge} from '../ui/parts';
import {currentRepo, useCurrentRepo} from './current_repo';
import {KeysHelp} from './keys_help';
import {repoAt} from './routes';

/** `judged` views need a registered repository, which the results of `weft run` lack. */
const REPO_VIEWS = [
  {name: 'Commits', rest: '', judged: false},
  {name: 'Pull requests', rest: '/pulls', judged: true},
  {name: 'Trends', rest: '/trends', judged: false},
  {name: 'Flaky', rest: '/flaky', judged: true},
  {name: 'Benchmarks', rest: '/benchmarks', judged: false},
];

function Account({onSignIn}: {onSignIn: () => void}): JSX.Element {
  const {signed_in: signedIn, local, name, role} = useSession();
  if (local) return <Badge title="The results of weft run on this machine">local</Badge>;
  return (
    <>
      {signedIn && <span class="muted who">{name}</span>}
      {role === 'read' && <Badge>read-only</Badge>}
      {signedIn ?
        <ActionButton work={signOut}>Sign out</ActionButton> :
        <button type="button" onClick={onSignIn}>Sign in</button>}
    </>
  );
}

export function Header({onSignIn}: {onSignIn: () => void}): JSX.Element {
  const {repositories, local} = useSession();
  const path = useStore(address).pathname;
  const remembered = useStore(currentRepo);
  const nav = useRef<HTMLElement>(null);
  const named = repoAt(path);
  const repo = named || (repositories.includes(remembered) ? remembered : repositories[0]);
  useCurrentRepo(named);
  const view = named ? REPO_VIEWS.findLast(({rest}) => path.startsWith(repoPath(named, rest))) : undefined;
  // On a phone the links scroll sideways.
  useLayoutEffect(() => {
    const current = nav.current?.querySelector<HTMLElement>('[aria-current=page]');
    if (nav.current && current) nav.current.scrollLeft = current.offsetLeft - nav.current.clientWidth / 3;
  }, [path]);
  const link = (name: string, href: string, current: boolean): JSX.Element =>
    <a key={name} href={href} aria-current={current && 'page'}>{name}</a>;
  return (
    <header class="top">
      <a class="brand" href="/"><img src="/assets/icon.svg" alt="" width={22} height={22}/>Weft</a>
      {repo && (
        <select aria-label="Go to a repository" value={repo}
          onChange={(event) => navigate(repoPath(event.currentTarget.value, view?.rest))}>
          {unique([...repositories, repo]).map((name) => <option key={name}>{name}</option>)}
        </select>
      )}
      <nav ref={nav} aria-label="Views">
        {link('Runs', '/', /^\/($|runs|jobs)/.test(path))}
        {repo && REPO_VIEWS.filter(({judged}) => !judged || !local)
          .map((each) => link(each.name, repoPath(repo, each.rest), each === view))}
        {link('Runners', '/runners', path === '/runners')}
        {!local && link('Submit', '/submit', path === '/submit')}
      </nav>
      <div class="account"><KeysHelp/><Account onSignIn={onSignIn}/></div>
    </header>
  );
}
