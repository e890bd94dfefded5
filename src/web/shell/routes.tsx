import type {JSX} from 'preact';
import {BenchmarksView} from '../benchmarks/view';
import {PullsView, PullView} from '../commit/pulls';
import {CommitView} from '../commit/view';
import {GridView} from '../grid/view';
import {JobView} from '../job/view';
import {RunnersView} from '../machines/view';
import {RunView} from '../run/view';
import {RunsView} from '../runs/view';
import {SubmitView} from '../submit/view';
import {FlakyView} from '../trends/flaky';
import {JobTrendView} from '../trends/job';
import {TrendsView} from '../trends/view';
import {Empty} from '../ui/feedback';
import {Heading} from '../ui/parts';

const REPO = '/repos/([^/]+/[^/]+)';

/** Each view gets what its pattern captures. */
const ROUTES: [pattern: string, view: (first: string, second: string) => JSX.Element][] = [
  ['(?:/runs|/jobs|/repos)?', () => <RunsView/>],
  ['/runs/(\\d+)', (id) => <RunView id={Number(id)}/>],
  ['/jobs/(\\d+)', (id) => <JobView id={Number(id)}/>],
  ['/runners', () => <RunnersView/>],
  ['/submit', () => <SubmitView/>],
  [REPO, (repo) => <GridView repo={repo}/>],
  [`${REPO}/commits/(.+)`, (repo, commit) => <CommitView repo={repo} commit={commit}/>],
  [`${REPO}/pulls`, (repo) => <PullsView repo={repo}/>],
  [`${REPO}/pulls/(\\d+)`, (repo, number) => <PullView repo={repo} number={Number(number)}/>],
  [`${REPO}/trends`, (repo) => <TrendsView repo={repo}/>],
  [`${REPO}/trends/job`, (repo) => <JobTrendView repo={repo}/>],
  [`${REPO}/flaky`, (repo) => <FlakyView repo={repo}/>],
  [`${REPO}/benchmarks`, (repo) => <BenchmarksView repo={repo}/>],
];

function decoded(text = ''): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;  // a stray percent sign stands for itself
  }
}

export const repoAt = (path: string): string => decoded(new RegExp(`^${REPO}`).exec(path)?.[1]);

export function viewAt(path: string): JSX.Element {
  for (const [pattern, view] of ROUTES) {
    const match = new RegExp(`^${pattern}/?$`).exec(path);
    if (match) return view(decoded(match[1]), decoded(match[2]));
  }
  return (
    <>
      <Heading title="Not found"/>
      <Empty title="There is no such page">Check the address, or start from <a href="/">the runs</a>.</Empty>
    </>
  );
}
