// A run at a glance: what failed and whose fault it is, what waits and why, the matrices and the timeline.
import type {JSX} from 'preact';
import {useMemo} from 'preact/hooks';
import type {Job, Run} from '../api/runs';
import {useFailures} from '../api/triage';
import {shortener} from '../lib/names';
import {useChoice} from '../lib/router';
import {isFailure, stateOf} from '../lib/states';
import {ParamSelect} from '../ui/controls';
import {Section} from '../ui/parts';
import {Failed, Waiting} from './causes';
import {matricesOf} from './matrix';
import {HeatLegend, heatScale, LegChip, Pivot} from './pivot';
import {Timeline} from './timeline';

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
  const shortName = useMemo(() => shortener(jobs.map((job) => job.name)), [jobs]);
  const failed = jobs.filter((job) => isFailure(stateOf(job)));
  const waiting = jobs.filter((job) => job.status === 'queued');
  return (
    <>
      {failed.length > 0 && <Failed jobs={failed} failures={failures} shortName={shortName}/>}
      {waiting.length > 0 && <Waiting jobs={waiting} now={now} shortName={shortName}/>}
      <Matrices jobs={jobs} now={now}/>
      <Timeline run={run} jobs={jobs} critical={critical} now={now} shortName={shortName}/>
    </>
  );
}
