// The stretch of history that a view covers: a branch, and how many of its commits.
import type {JSX} from 'preact';
import type {Commit} from '../api/history';
import {shortSha, tickFormat} from '../lib/format';
import {useChoice, useParam} from '../lib/router';
import {BranchSelect} from '../ui/branch_select';
import {ParamSelect} from '../ui/controls';

export function useSpan(): {branch: string; commits: number} {
  return {branch: useParam('branch'), commits: useChoice('commits', [100, 25, 250, 500])};
}

export function SpanControls({repo}: {repo: string}): JSX.Element {
  return (
    <>
      <BranchSelect repo={repo}/>
      <ParamSelect name="commits" label="Commits" value={useSpan().commits} options={['25', '100', '250', '500']}/>
    </>
  );
}

/** What a chart needs to know when its points are commits. */
export function overCommits(commits: Commit[]): Record<'tick' | 'describe', (index: number) => string> {
  const at = (text: (commit: Commit) => string) => (index: number): string => {
    const commit = commits[index];
    return commit ? text(commit) : '';
  };
  const label = tickFormat(Date.now() - Date.parse(commits[0]?.created_at ?? ''));
  return {
    tick: at((commit) => label(commit.created_at)),
    describe: at((commit) => `${shortSha(commit.sha)} ${commit.title}`),
  };
}
