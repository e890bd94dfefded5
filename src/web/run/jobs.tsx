import type {JSX} from 'preact';
import type {Job} from '../api/runs';
import {largest, matcher} from '../lib/collections';
import {duration} from '../lib/format';
import {useParam} from '../lib/router';
import {queuedMs, ranMs, STATE_NAMES, stateOf} from '../lib/states';
import {ParamText} from '../ui/controls';
import {Empty} from '../ui/feedback';
import {JobLink, Meter} from '../ui/parts';
import {numbers, Table} from '../ui/table';

export function JobsTable({label, jobs, now}: {label: string; jobs: Job[]; now: number}): JSX.Element {
  const longest = largest(jobs.map((job) => ranMs(job, now) ?? 0));
  return (
    <Table label={label} rows={jobs} keyOf={(job) => job.id} limit={200} columns={[
      {title: 'Job', main: true, sortBy: (job) => job.name,
        cell: (job) => <><JobLink job={job}/>{job.reason && <div class="under">{job.reason}</div>}</>},
      {title: 'Runner', minor: true, sortBy: (job) => job.runner_name, cell: (job) => job.runner_name},
      numbers('Queued', (job: Job) => queuedMs(job, now), duration),
      numbers('Ran', (job: Job) => ranMs(job, now), (ms) => <Meter share={(ms ?? 0) / longest}>{duration(ms)}</Meter>),
    ]}/>
  );
}

export function AllJobs({jobs, now}: {jobs: Job[]; now: number}): JSX.Element {
  const matches = matcher(useParam('q'));
  const shown = jobs.filter((job) => matches(`${job.name} ${STATE_NAMES[stateOf(job)]} ${job.runner_name ?? ''}`));
  return (
    <>
      <div class="toolbar"><ParamText name="q" label="Filter by name, result or runner" search/></div>
      {shown.length > 0 ?
        <JobsTable label="Jobs" jobs={shown} now={now}/> : <Empty title="No job fits">Try fewer words.</Empty>}
    </>
  );
}
