import type {JSX} from 'preact';
import {useResource} from '../api/resource';
import type {RunList} from '../api/runs';
import {useSession} from '../api/session';
import {unique} from '../lib/collections';
import {plural} from '../lib/format';
import {usePageNumber, useParam, withQuery} from '../lib/router';
import {STATE_NAMES} from '../lib/states';
import {useCurrentRepo} from '../shell/current_repo';
import {BranchSelect} from '../ui/branch_select';
import {type Option, Pager, ParamSelect} from '../ui/controls';
import {Empty, Loaded} from '../ui/feedback';
import {Heading} from '../ui/parts';
import {RunsTable} from './table';

const PER_PAGE = 50;
const ALL: Option = ['', 'all'];
const STATUSES = (['queued', 'in_progress', 'success', 'failure', 'cancelled'] as const)
  .map((state): Option => [state, STATE_NAMES[state]]);
const COMMON_EVENTS = ['push', 'pull_request', 'schedule', 'workflow_dispatch'];

function NoRuns({filtered}: {filtered: boolean}): JSX.Element {
  const {local} = useSession();
  if (filtered) return <Empty title="No run fits these filters"><a href="/">Show all runs</a></Empty>;
  if (local) return <Empty title="No runs yet">Start one with <code>weft run FILE</code>.</Empty>;
  return (
    <Empty title="No runs yet">
      <a href="/submit">Submit a workflow</a>, run every push with <code>weft repo add OWNER/NAME URL --poll 30</code>,
      or bring your history from GitHub with <code>weft import</code>.
    </Empty>
  );
}

export function RunsView(): JSX.Element {
  const {repositories} = useSession();
  const filters = {
    repo: useParam('repo'),
    branch: useParam('branch'),
    path: useParam('path'),
    event: useParam('event'),
    status: useParam('status'),
  };
  const page = usePageNumber();
  const list = useResource<RunList>(withQuery('/runs', {...filters, page, per_page: PER_PAGE}), {keep: true});
  useCurrentRepo(filters.repo);
  const runs = list.data?.workflow_runs ?? [];
  const repo = filters.repo || (repositories.length === 1 ? repositories[0] : '');
  return (
    <>
      <Heading title="Runs"/>
      <div class="toolbar">
        {(repositories.length > 1 || filters.repo) &&
          <ParamSelect name="repo" label="Repository" value={filters.repo} options={[ALL, ...repositories]}
            resets={{branch: '', path: ''}}/>}
        {repo && <BranchSelect repo={repo} all/>}
        <ParamSelect name="path" label="Workflow" value={filters.path}
          options={[ALL, ...unique(runs.map((run) => run.path)).sort()]}/>
        <ParamSelect name="event" label="Event" value={filters.event}
          options={[ALL, ...unique([...COMMON_EVENTS, ...runs.map((run) => run.event)])]}/>
        <ParamSelect name="status" label="Status" value={filters.status} options={[ALL, ...STATUSES]}/>
        {list.data && <span class="muted end">{plural(list.data.total_count, 'run')}</span>}
      </div>
      <Loaded resource={list}>
        {({total_count: total}) => (
          <>
            {runs.length > 0 ?
              <RunsTable runs={runs}/> : <NoRuns filtered={page > 1 || Object.values(filters).some(Boolean)}/>}
            <Pager page={page} more={page * PER_PAGE < total}/>
          </>
        )}
      </Loaded>
    </>
  );
}
