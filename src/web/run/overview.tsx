// A run at a glance: what failed and whose fault it is, what waits and why, the matrices and the timeline.
import type {JSX} from 'preact';
import {useMemo} from 'preact/hooks';
import type {Failure} from '../api/history';
import type {Job, Run} from '../api/runs';
import {useFailures} from '../api/triage';
import {groupBy} from '../lib/collections';
import {duration} from '../lib/format';
import {useChoice} from '../lib/router';
import {isFailure, queuedMs, stateOf} from '../lib/states';
import {ParamSelect} from '../ui/controls';
import {Estimate, JobLink, Section} from '../ui/parts';
import {numbers, Table} from '../ui/table';
import {ClassBadge, Findings} from '../ui/triage';
import {matricesOf} from './matrix';
import {HeatLegend, heatScale, LegChip, Pivot} from './pivot';
import {Timeline} from './timeline';

function Failed({jobs, failures}: {jobs: Job[]; failures: Failure[]}): JSX.Element {
  const byJob = groupBy(failures, (failure) => failure.job_id);
  const failureOf = (job: Job): Failure | undefined => byJob.get(job.id)?.[0];
  const cause = (job: Job): JSX.Element | string => {
    const findings = failureOf(job)?.findings ?? [];
    if (findings.length > 0) return <Findings job={job.id} findings={findings} most={1}/>;
    const step = job.steps.find(({conclusion}) => isFailure(conclusion));
    return job.reason || (step ? `In the step “${step.name}”` : '');
  };
  const named = (job: Job): JSX.Element => {
    const failure = failureOf(job);
    return <span class="spaced"><JobLink job={job}/>{failure && <ClassBadge kind={failure.class}/>}</span>;
  };
  // The failures that are this commit's own come first.
  const rows = [...jobs].sort((a, b) => Number(failureOf(b)?.blocks ?? 0) - Number(failureOf(a)?.blocks ?? 0));
  return (
    <Section title="Failures">
      <Table label="Failures" rows={rows} keyOf={(job) => job.id} limit={6} columns={[
        {title: 'Job', cell: named},
        {title: 'What went wrong', main: true, minor: true, cell: cause},
      ]}/>
    </Section>
  );
}

function Waiting({jobs, now}: {jobs: Job[]; now: number}): JSX.Element {
  return (
    <Section title="Why jobs wait">
      <Table label="Waiting" rows={jobs} keyOf={(job) => job.id} limit={6} columns={[
        {title: 'Job', cell: (job) => <JobLink job={job}/>},
        {title: 'Reason', main: true, cell: (job) => job.reason},
        numbers('Queued', (job: Job) => queuedMs(job, now), duration, true),
        {title: 'Ends', numeric: true, minor: true,
          cell: ({estimated_completed_at: end}) => end && <Estimate time={end} now={now}/>},
      ]}/>
    </Section>
  );
}

function Matrices({jobs, now}: {jobs: Job[]; now: number}): JSX.Element {
  const colour = useChoice('colour', ['result', 'time']);
  const {matrices, others} = useMemo(() => matricesOf(jobs), [jobs]);
  const heatOf = colour === 'time' ? heatScale(others, now) : undefined;
  const controls = (
    <div class="toolbar end">
      {colour === 'time' && <HeatLegend/>}
      <ParamSelect name="colour" label="Colour by" value={colour} options={['result', 'time']}/>
    </div>
  );
  return (
    <Section title={matrices.length > 0 ? 'Matrix' : 'Jobs'} aside={controls}>
      <div class="pivots">
        {matrices.map((matrix) => <Pivot key={matrix.id} matrix={matrix} byTime={colour === 'time'} now={now}/>)}
      </div>
      {others.length > 0 && (
        <div class="card chips others">
          {others.map((job) => <LegChip key={job.id} job={job} label={job.name} now={now} heat={heatOf?.(job)}/>)}
        </div>
      )}
    </Section>
  );
}

export function Overview({run, jobs, critical, now}: {run: Run; jobs: Job[]; critical: number[]; now: number}):
    JSX.Element {
  const failures = useFailures(run);
  const failed = jobs.filter((job) => isFailure(stateOf(job)));
  const waiting = jobs.filter((job) => job.status === 'queued');
  return (
    <>
      <Matrices jobs={jobs} now={now}/>
      {failed.length > 0 && <Failed jobs={failed} failures={failures}/>}
      {waiting.length > 0 && <Waiting jobs={waiting} now={now}/>}
      <Timeline run={run} jobs={jobs} critical={critical} now={now}/>
    </>
  );
}
