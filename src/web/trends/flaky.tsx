import type {JSX} from 'preact';
import type {Flakiness} from '../api/history';
import {useResource} from '../api/resource';
import {largest} from '../lib/collections';
import {jobPath, repoPath} from '../lib/links';
import {useChoice} from '../lib/router';
import {ParamSelect} from '../ui/controls';
import {Empty, Loaded} from '../ui/feedback';
import {Ago, Heading, Meter, Section} from '../ui/parts';
import {numbers, Table} from '../ui/table';

function Ranking({noun, rows}: {noun: string; rows: Flakiness[]}): JSX.Element | null {
  if (rows.length === 0) return null;
  const most = largest(rows.map((row) => row.flips));
  return (
    <Section title={`${noun}s`}>
      <Table label={`Flaky ${noun}s`} rows={rows} limit={25} columns={[
        {title: noun, main: true, sortBy: (row) => row.name,
          cell: (row) => <a href={jobPath(row.last_job_id)}>{row.name}</a>},
        {title: 'Last', numeric: true, sortBy: (row) => row.last_at, cell: (row) => <Ago time={row.last_at}/>},
        numbers('Commits', (row: Flakiness) => row.commits, String, true),
        numbers('Failures', (row: Flakiness) => row.flips,
          (flips) => <Meter share={(flips ?? 0) / most}>{flips}</Meter>),
      ]}/>
    </Section>
  );
}

export function FlakyView({repo}: {repo: string}): JSX.Element {
  const days = useChoice('days', [14, 7, 30, 90]);
  const resource = useResource<Record<'jobs' | 'tests', Flakiness[]>>(repoPath(repo, '/flaky', {days}), {keep: true});
  return (
    <>
      <Heading title="Flaky jobs and tests"/>
      <div class="toolbar">
        <ParamSelect name="days" label="Days" value={days} options={['7', '14', '30', '90']}/>
        <span class="muted">Failures on code where the same job also passed. Each links to its latest.</span>
      </div>
      <Loaded resource={resource}>
        {({jobs, tests}) => (jobs.length + tests.length > 0 ?
          <><Ranking noun="Job" rows={jobs}/><Ranking noun="Test" rows={tests}/></> :
          <Empty title="Nothing has been flaky">A job shows here once it fails, and then passes on a rerun.</Empty>)}
      </Loaded>
    </>
  );
}
