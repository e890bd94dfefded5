import type {JSX} from 'preact';
import {useRef, useState} from 'preact/hooks';
import type {Job, Run} from '../api/runs';
import {largest, range} from '../lib/collections';
import {classes, duration, DURATION_STEPS, plural, roundDuration} from '../lib/format';
import {useSize} from '../lib/hooks';
import {jobPath} from '../lib/links';
import {useParam} from '../lib/router';
import {STATE_NAMES, stateOf} from '../lib/states';
import {ParamCheckbox} from '../ui/controls';
import {Section} from '../ui/parts';
import {Shape} from '../ui/state';
import {lanesOf, queueDepths, type Span, spansOf} from './lanes';

const TICK_SPACE_PX = 80;
const MOST_RUNNERS = 100;

interface Props {
  run: Run;
  jobs: Job[];
  critical: number[];
  now: number;
  shortName: (name: string) => string;
}

function describe({job, ready, start, end}: Span, critical: boolean): string {
  const ran = job.started_at ? `, ran ${duration(end - start)}` : '';
  return `${job.name}: ${STATE_NAMES[stateOf(job)]}, queued ${duration(start - ready)}${ran}` +
    (critical ? ', on the critical path' : '');
}

function QueueStrip({spans, wall, deepest}: {spans: Span[]; wall: number; deepest: number}): JSX.Element | null {
  // A wait too short to see is not worth a row.
  if (!spans.some(({ready, start}) => start - ready > wall / 200)) return null;
  const depths = queueDepths(spans);
  const outline = depths.map(([time, depth]) => `H${time / wall * 1000}V${deepest - depth}`).join('');
  const text = `Up to ${plural(largest(depths.map(([, depth]) => depth)), 'job')} queued`;
  return (
    <svg class="queue-strip" viewBox={`0 0 1000 ${deepest}`} preserveAspectRatio="none" role="img" aria-label={text}>
      <title>{text}</title>
      <path d={`M0 ${deepest}${outline}z`}/>
    </svg>
  );
}

function Scale({wall}: {wall: number}): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const width = useSize(box).width;
  const step = DURATION_STEPS.find((ms) => ms / wall * width >= TICK_SPACE_PX) ?? wall;
  return (
    <div ref={box} class="scale" aria-hidden="true">
      {range(0, Math.ceil(wall * (1 - 40 / Math.max(width, 80)) / step)).map((index) => (
        <span key={index} style={{left: `${index * step / wall * 100}%`}}>{roundDuration(index * step)}</span>
      ))}
    </div>
  );
}

export function Timeline({run, jobs, critical, now, shortName}: Props): JSX.Element | null {
  const lanePerJob = useParam('each') !== '';
  const [pointed, setPointed] = useState<number | null>(null);
  const [showAll, setShowAll] = useState(false);
  const spans = spansOf(jobs, Date.parse(run.created_at), now);
  if (spans.length === 0) return null;
  const wall = largest(spans.map((span) => span.end), 1);
  const runners = lanesOf(spans, lanePerJob);
  const deepest = largest(runners.flatMap((runner) => queueDepths(runner.spans).map(([, depth]) => depth)), 1);
  const place = (from: number, to: number): JSX.CSSProperties =>
    ({left: `${from / wall * 100}%`, width: `${(to - from) / wall * 100}%`});
  const pointedSpan = spans.find((span) => span.job.id === pointed);

  const bar = (span: Span, index: number): JSX.Element => {
    const {job, ready, start, end} = span;
    const state = stateOf(job), isCritical = critical.includes(job.id);
    const point = (): void => setPointed(job.id), leave = (): void => setPointed(null);
    return (
      <a key={job.id} href={jobPath(job.id)} aria-label={describe(span, isCritical)}
        class={classes('span', state, isCritical && 'critical', index === 0 && 'leads')}
        onMouseEnter={point} onFocus={point} onMouseLeave={leave} onBlur={leave}>
        <span class="wait" style={place(ready, start)}/>
        {job.started_at &&
          <span class="bar" style={place(start, end)}><Shape state={state}/><span>{shortName(job.name)}</span></span>}
      </a>
    );
  };

  return (
    <Section title="Timeline" aside={<span class="end"><ParamCheckbox name="each" label="A row for each job"/></span>}>
      <div class="card timeline">
        <div class="runner"><span/><Scale wall={wall}/></div>
        {runners.slice(0, showAll ? undefined : MOST_RUNNERS).map(({runner, spans: own, lanes}) => (
          <div key={runner} class="runner" role="group" aria-label={runner ?? 'No runner yet'}>
            <span class="name" title={runner ?? undefined}>{runner ?? <i>no runner yet</i>}</span>
            <div>
              {lanes.map((lane, index) => <div key={index} class="lane">{lane.map(bar)}</div>)}
              {own.length > lanes.length && <QueueStrip spans={own} wall={wall} deepest={deepest}/>}
            </div>
          </div>
        ))}
        {!showAll && runners.length > MOST_RUNNERS &&
          <button type="button" class="more" onClick={() => setShowAll(true)}>Show all runners</button>}
        <div class="legend">
          {pointedSpan ? <span class="ink">{describe(pointedSpan, critical.includes(pointedSpan.job.id))}</span> : (
            <>
              <span><i class="key critical"/>critical path</span>
              <span><i class="key wait"/>in the queue</span>
              {runners.some(({spans: own, lanes}) => own.length > lanes.length) &&
                <span><i class="key depth"/>jobs queued, up to {deepest}</span>}
            </>
          )}
        </div>
      </div>
    </Section>
  );
}
