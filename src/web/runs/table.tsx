import type {JSX} from 'preact';
import type {Run} from '../api/runs';
import {unique} from '../lib/collections';
import {duration} from '../lib/format';
import {useNow} from '../lib/hooks';
import {runPath} from '../lib/links';
import {ranMs, stateOf} from '../lib/states';
import {Ago, Badge, CommitLink} from '../ui/parts';
import {StateCounts, StateIcon} from '../ui/state';
import {type Column, Table} from '../ui/table';

export const runTitle = (run: Run): string => run.display_title || run.name || run.path;

export function wallMs(run: Run, now: number): number | null {
  return ranMs({started_at: run.created_at, completed_at: run.completed_at}, now);
}

export function RunBadges({run}: {run: Run}): JSX.Element {
  return (
    <>
      {run.event !== 'unknown' && <span>{run.event}</span>}
      {run.run_attempt > 1 && <Badge>attempt {run.run_attempt}</Badge>}
      {run.ad_hoc && <Badge title="It is not the commit's own workflow, and counts for no verdict">ad hoc</Badge>}
      {run.imported && <Badge title="It ran on GitHub, which has its logs">imported</Badge>}
    </>
  );
}

export function RunsTable({runs}: {runs: Run[]}): JSX.Element {
  const now = useNow(runs.some((run) => run.status !== 'completed') ? 1000 : null);
  const manyRepos = unique(runs.flatMap((run) => run.repo ?? [])).length > 1;
  const columns: Column<Run>[] = [
    {title: 'Run', main: true, cell: (run) => (
      <>
        <a class="named" href={runPath(run.id)}><StateIcon state={stateOf(run)}/><b>{runTitle(run)}</b></a>
        <div class="under">
          <span>#{run.id}</span>{manyRepos && run.repo && <span>{run.repo}</span>}
          <span>{run.name || run.path}</span><RunBadges run={run}/>
          {run.reason && <span>{run.reason}</span>}
        </div>
      </>
    )},
    {title: 'Branch', minor: true, cell: (run) => <span class="clipped">{run.head_branch}</span>},
    {title: 'Commit', minor: true, cell: ({repo, head_sha: sha}) => repo && sha && <CommitLink repo={repo} sha={sha}/>},
    {title: 'Jobs', cell: (run) => <StateCounts counts={run.counts} brief/>},
    {title: 'Took', numeric: true, minor: true, cell: (run) => duration(wallMs(run, now))},
    {title: 'Started', numeric: true, cell: (run) => <Ago time={run.created_at}/>},
  ];
  return <Table label="Runs" columns={columns} rows={runs} keyOf={(run) => run.id}/>;
}
