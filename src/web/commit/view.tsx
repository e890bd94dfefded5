import type {JSX} from 'preact';
import type {Triage} from '../api/history';
import {type Resource, useResource} from '../api/resource';
import type {Run, RunList} from '../api/runs';
import {useSession} from '../api/session';
import {triagePath} from '../api/triage';
import {shortSha} from '../lib/format';
import {repoPath} from '../lib/links';
import {useParam, withQuery} from '../lib/router';
import {RunsTable} from '../runs/table';
import {Empty, Loaded, Loading, Notice, Problem} from '../ui/feedback';
import {Heading, Section} from '../ui/parts';
import {Verdict} from './verdict';

interface Judged {
  sha: string | undefined;
  triage: Resource<Triage>;
  runs: Resource<RunList>;
}

/** `commit` may also be a branch, or the start of an id, which triage resolves. */
export function useJudged(repo: string, commit: string): Judged {
  const {local} = useSession();
  const base = useParam('base');
  const triage = useResource<Triage>(local ? null : triagePath(repo, commit, base));
  const sha = /^[0-9a-f]{40}$/i.test(commit) ? commit : triage.data?.sha;
  return {sha, triage, runs: useResource<RunList>(sha ? withQuery('/runs', {repo, head_sha: sha}) : null)};
}

export function Judgement({repo, judged: {sha, triage, runs}}: {repo: string; judged: Judged}): JSX.Element {
  const {local} = useSession();
  const verdict = (): JSX.Element | null => {
    if (triage.data) return <Verdict repo={repo} triage={triage.data}/>;
    if (!triage.error) return local ? null : <Loading/>;
    if (!runs.data?.total_count) return <Problem error={triage.error}/>;
    return <Notice tone="plain">There is no verdict: {triage.error.message}</Notice>;
  };
  const table = ({workflow_runs: all}: RunList): JSX.Element => (all.length > 0 ? <RunsTable runs={all}/> :
    <Empty title="Nothing has run on this commit"><a href={withQuery('/submit', {tab: 'dispatch', repo, ref: sha})}>
      Start a workflow
    </a></Empty>);
  return <>{verdict()}{sha && <Section title="Runs"><Loaded resource={runs}>{table}</Loaded></Section>}</>;
}

/** A run that was submitted or dispatched may be titled after its workflow, and not its commit. */
const namesItsCommit = (run: Run): boolean => run.display_title !== '' && run.display_title !== run.name;

export function CommitView({repo, commit}: {repo: string; commit: string}): JSX.Element {
  const judged = useJudged(repo, commit);
  const runs = judged.runs.data?.workflow_runs ?? [];
  const title = runs.findLast(namesItsCommit)?.display_title;
  const branch = runs.find((run) => run.head_branch)?.head_branch;
  return (
    <>
      <Heading title={title ?? `Commit ${judged.sha ? shortSha(judged.sha) : commit}`}/>
      <div class="facts">
        <a href={repoPath(repo, '', {branch})}>{repo}{branch && ` @ ${branch}`}</a><span class="sha">{judged.sha}</span>
      </div>
      <Judgement repo={repo} judged={judged}/>
    </>
  );
}
