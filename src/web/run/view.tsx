import type {JSX} from 'preact';
import {useState} from 'preact/hooks';
import {post} from '../api/client';
import {allOf, useResource} from '../api/resource';
import type {Artifact, Job, Run, Timing} from '../api/runs';
import {useMaySubmit} from '../api/session';
import {duration} from '../lib/format';
import {useNow} from '../lib/hooks';
import {repoPath, runPath} from '../lib/links';
import {address, here, useChoice, withQuery} from '../lib/router';
import {stateOf} from '../lib/states';
import {useStore} from '../lib/store';
import {RunBadges, runTitle, wallMs} from '../runs/table';
import {useCurrentRepo} from '../shell/current_repo';
import {ActionButton, Tabs} from '../ui/controls';
import {Empty, Loaded, Notice} from '../ui/feedback';
import {Ago, CommitLink, Estimate, Heading, Stat} from '../ui/parts';
import {StateCounts, StateLabel} from '../ui/state';
import {Artifacts} from './artifacts';
import {AllJobs} from './jobs';
import {Overview} from './overview';
import {TimingTables} from './timing';

/** Estimates and places in line change with the clock, and with runners that come and go. */
const ESTIMATE_REFRESH_MS = 5000;

/** The first press lets clean-up steps run. The second does not. */
export function CancelButton({path}: {path: string}): JSX.Element {
  const [asked, setAsked] = useState(false);
  const cancel = (): Promise<void> => post(withQuery(`${path}/cancel`, {force: asked})).then(() => setAsked(true));
  return <ActionButton work={cancel}>{asked ? 'Force cancel' : 'Cancel'}</ActionButton>;
}

function Actions({run}: {run: Run}): JSX.Element | null {
  if (!useMaySubmit() || run.imported) return null;
  const path = runPath(run.id);
  const {failure, timed_out: timedOut, cancelled} = run.counts;
  return (
    <>
      {failure + timedOut + cancelled > 0 &&
        <ActionButton work={() => post(`${path}/rerun?failed=true`)}>Rerun failed</ActionButton>}
      {run.status === 'completed' ?
        <ActionButton work={() => post(`${path}/rerun`)}>Rerun all</ActionButton> : <CancelButton path={path}/>}
    </>
  );
}

/** Where a run's code came from. */
export function Origin({run: {repo, head_branch: branch, head_sha: sha}}: {run: Run}): JSX.Element | null {
  if (!repo) return null;
  return (
    <>
      <a href={repoPath(repo, '', {branch})}>{repo}{branch && ` @ ${branch}`}</a>
      {sha && <CommitLink repo={repo} sha={sha}/>}
    </>
  );
}

function Summary({run, timing, now}: {run: Run; timing?: Timing; now: number}): JSX.Element {
  const advice = timing?.advice;
  return (
    <dl class="stats">
      <Stat label="Jobs"><StateCounts counts={run.counts}/></Stat>
      <Stat label="Wall time">{duration(wallMs(run, now))}</Stat>
      <Stat label="Job time">{duration(timing?.total_ms)}</Stat>
      {run.status !== 'completed' && (
        <Stat label="Ends">
          {run.estimated_completed_at ? <Estimate time={run.estimated_completed_at} now={now}/> : 'no estimate yet'}
        </Stat>
      )}
      {advice && (
        <Stat label="With needs-leg">
          <a href={here({tab: 'timing'})}>{duration(advice.wall_ms - advice.paired_wall_ms)} sooner</a>
        </Stat>
      )}
    </dl>
  );
}

export function RunView({id}: {id: number}): JSX.Element {
  const path = runPath(id);
  const chosenTab = useChoice('tab', ['overview', 'jobs', 'timing', 'artifacts']);
  // That is how reports link to them.
  const tab = useStore(address).hash === '#artifacts' ? 'artifacts' : chosenTab;
  const resource = useResource<Run>(path, {everyMs: (run) => (run.conclusion ? null : ESTIMATE_REFRESH_MS)});
  const live = resource.data !== undefined && resource.data.status !== 'completed';
  const everyMs = (): number | null => (live ? ESTIMATE_REFRESH_MS : null);
  const jobList = useResource<Job[]>(`${path}/jobs`, {load: allOf('jobs'), everyMs});
  const timing = useResource<Timing>(`${path}/timing`, {everyMs});
  const artifacts = useResource<Artifact[]>(`${path}/artifacts`, {load: allOf('artifacts')});
  const now = useNow(live ? 1000 : null);
  useCurrentRepo(resource.data?.repo);

  const body = (run: Run, jobs: Job[]): JSX.Element => {
    if (jobs.length === 0) return <Empty title="This run has no jobs">{live && 'They show once it starts.'}</Empty>;
    switch (tab) {
      case 'overview': return <Overview run={run} jobs={jobs} critical={timing.data?.critical_path ?? []} now={now}/>;
      case 'jobs': return <AllJobs jobs={jobs} now={now}/>;
      case 'timing':
        return <Loaded resource={timing}>{(data) => <TimingTables {...{run, jobs, now}} timing={data}/>}</Loaded>;
      case 'artifacts':
        return <Loaded resource={artifacts}>{(data) => <Artifacts artifacts={data} jobs={jobs}/>}</Loaded>;
    }
  };

  return (
    <Loaded resource={resource}>
      {(run) => (
        <>
          <Heading title={runTitle(run)} before={<StateLabel state={stateOf(run)}/>}><Actions run={run}/></Heading>
          <div class="summary">
            <div class="facts">
              <a href={withQuery('/', {repo: run.repo, path: run.path})}>{run.name || run.path}</a>
              <span>#{run.id}</span><Origin run={run}/><Ago time={run.created_at}/><RunBadges run={run}/>
            </div>
            <Summary run={run} timing={timing.data} now={now}/>
          </div>
          {run.reason && <Notice tone={run.conclusion === 'failure' ? 'bad' : 'plain'}>{run.reason}</Notice>}
          <Tabs current={tab} tabs={[
            ['overview', 'Overview'], ['jobs', 'Jobs', jobList.data?.length], ['timing', 'Timing'],
            ['artifacts', 'Artifacts', artifacts.data?.length],
          ]}/>
          <Loaded resource={jobList}>{(jobs) => body(run, jobs)}</Loaded>
        </>
      )}
    </Loaded>
  );
}
