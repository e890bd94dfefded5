import type {JSX} from 'preact';
import {useMemo} from 'preact/hooks';
import type {Grid} from '../api/history';
import {useResource} from '../api/resource';
import {toggled} from '../lib/collections';
import {plural} from '../lib/format';
import {repoPath} from '../lib/links';
import {here, setParams, useChoice, usePageNumber, useParam} from '../lib/router';
import {BranchSelect} from '../ui/branch_select';
import {Pager, ParamCheckbox, ParamSelect, ParamText} from '../ui/controls';
import {Empty, Loaded} from '../ui/feedback';
import {Heading} from '../ui/parts';
import {Incidents} from '../ui/triage';
import {Board} from './board';
import {arrange, type Group} from './columns';

export function NoHistory({repo}: {repo: string}): JSX.Element {
  return (
    <Empty title="No runs on this branch">
      Choose another branch, <a href={`/submit?tab=dispatch&repo=${encodeURIComponent(repo)}`}>start a workflow</a>, or
      bring its history from GitHub with <code>weft import --repo {repo}</code>.
    </Empty>
  );
}

export function GridView({repo}: {repo: string}): JSX.Element {
  const page = usePageNumber(), perPage = useChoice('commits', [50, 100, 200]);
  const filter = useParam('q'), onlyFailing = useParam('failing') !== '';
  const grouping = useChoice('group', ['job', 'workflow']), fold = useChoice('fold', ['', 'all', 'none']);
  const flippedParam = useParam('flip');
  const resource = useResource<Grid>(repoPath(repo, '/grid', {branch: useParam('branch'), per_page: perPage, page}));
  const grid = resource.data;
  const flipped = useMemo(() => new Set(flippedParam.split('|').filter(Boolean)), [flippedParam]);
  const open = fold ? fold === 'none' : undefined;
  const columns = useMemo(
    () => (grid ? arrange(grid, {filter, onlyFailing, grouping, flipped, open}) : []),
    [grid, filter, onlyFailing, grouping, flipped, open]);
  const anyFolded = columns.some(({group}) => !group.open);
  const toggle = ({id}: Group): void => setParams({flip: [...toggled(flipped, id)].join('|')});

  const board = ({commits}: Grid): JSX.Element => {
    if (commits.length === 0) return <NoHistory repo={repo}/>;
    if (columns.length > 0) return <Board repo={repo} commits={commits} columns={columns} onToggle={toggle}/>;
    return <Empty title="No job fits these filters"><a href={here({q: '', failing: ''})}>Show all jobs</a></Empty>;
  };

  return (
    <>
      <Heading title={repo}>
        {grid &&
          <span class="muted">{plural(grid.commits.length, 'commit')}, {plural(grid.columns.length, 'job')}</span>}
        <Pager page={page} more={grid?.more ?? false}/>
      </Heading>
      <Incidents incidents={grid?.incidents ?? []}/>
      <div class="toolbar">
        <BranchSelect repo={repo}/>
        <ParamText name="q" label="Filter jobs" search/>
        <ParamCheckbox name="failing" label="Only jobs that failed"/>
        <span class="end"/>
        <ParamSelect name="commits" label="Commits" value={perPage} options={['50', '100', '200']}/>
        <ParamSelect name="group" label="Group by" value={grouping} options={['job', 'workflow']} resets={{flip: ''}}/>
        <button type="button" onClick={() => setParams({fold: anyFolded ? 'none' : 'all', flip: ''})}>
          {anyFolded ? 'Unfold all' : 'Fold all'}
        </button>
      </div>
      <Loaded resource={resource}>{board}</Loaded>
    </>
  );
}
