// One leg over the commits of a branch.
import type {JSX} from 'preact';
import type {Trend, TrendPoint} from '../api/history';
import {useResource} from '../api/resource';
import {change, duration, DURATION_STEPS, percent, roundDuration} from '../lib/format';
import {jobPath, repoPath} from '../lib/links';
import {type Query, useParam} from '../lib/router';
import {isFailure} from '../lib/states';
import {Chart} from '../ui/chart';
import {Empty, Loaded, Notice} from '../ui/feedback';
import {Ago, CommitLink, Heading, Section, Stat} from '../ui/parts';
import type {Mark} from '../ui/plot';
import {StateIcon} from '../ui/state';
import {numbers, Table} from '../ui/table';
import {overCommits, SpanControls, useSpan} from './span';

const PASS_RATE_WINDOW = 10;

export function trendPath(repo: string, identity: string, query: Query = {}): string {
  return repoPath(repo, '/trends/job', {identity, ...query});
}

function Charts({trend: {points, slowdown}}: {trend: Trend & {points: TrendPoint[]}}): JSX.Element {
  const shared = {...overCommits(points), fromZero: true, linkOf: (at: number) => jobPath(points[at]?.job_id ?? 0)};
  const times = {format: roundDuration, steps: DURATION_STEPS};
  const marks = points.flatMap(({conclusion, job_id: job}, index): Mark[] => {
    if (isFailure(conclusion)) return [{kind: 'failure', line: 0, index}];
    return job === slowdown?.job_id ? [{kind: 'worse', line: 0, index}] : [];
  });
  const passRates = points.map((_, index) => {
    const recent = points.slice(Math.max(0, index + 1 - PASS_RATE_WINDOW), index + 1);
    return recent.filter(({conclusion}) => conclusion === 'success').length / recent.length;
  });
  return (
    <>
      <Chart {...shared} {...times} title="Duration" note="✕ failed, ▼ got slower" height={240} marks={marks}
        lines={[{label: 'ran', values: points.map((point) => point.duration_ms)}]}/>
      <div class="columns">
        <Chart {...shared} title="Pass rate" note={`of the last ${PASS_RATE_WINDOW} attempts`} format={percent} most={1}
          lines={[{label: 'passed', values: passRates}]}/>
        <Chart {...shared} {...times} title="Queue time"
          lines={[{label: 'queued', values: points.map((point) => point.queued_ms)}]}/>
      </div>
    </>
  );
}

function History({repo, trend}: {repo: string; trend: Trend & {points: TrendPoint[]}}): JSX.Element {
  const {slowdown, points} = trend;
  if (points.length === 0) return <Empty title="It has not run here">Choose another branch, or more commits.</Empty>;
  return (
    <>
      {slowdown && (
        <Notice tone="warn">
          It got slower with <CommitLink repo={repo} sha={slowdown.sha}/> <b>{slowdown.title}</b>:
          from {duration(slowdown.before_ms)} to {duration(slowdown.after_ms)}{' '}
          ({change(slowdown.after_ms / slowdown.before_ms - 1)}).
        </Notice>
      )}
      <Charts trend={trend}/>
      <Section title="Attempts">
        <Table label="Attempts" rows={[...points].reverse()} keyOf={(point) => point.job_id} limit={15} columns={[
          {title: 'Job', main: true, cell: ({job_id: job, conclusion, title}) => (
            <a class="named" href={jobPath(job)}><StateIcon state={conclusion}/><span>{title || `Job ${job}`}</span></a>
          )},
          {title: 'Commit', minor: true, cell: ({sha}) => <CommitLink repo={repo} sha={sha}/>},
          numbers('Queued', (point: TrendPoint) => point.queued_ms, duration, true),
          numbers('Ran', (point: TrendPoint) => point.duration_ms, duration),
          {title: 'When', numeric: true, cell: (point) => <Ago time={point.created_at}/>},
        ]}/>
      </Section>
    </>
  );
}

export function JobTrendView({repo}: {repo: string}): JSX.Element {
  const identity = useParam('identity');
  const resource = useResource<Trend & {points: TrendPoint[]}>(trendPath(repo, identity, useSpan()), {keep: true});
  const trend = resource.data;
  return (
    <>
      <Heading title={trend?.name || identity || 'A job over time'}/>
      <div class="summary">
        <div class="toolbar"><SpanControls repo={repo}/></div>
        {trend && (
          <dl class="stats">
            <Stat label="Attempts">{trend.attempts}</Stat>
            <Stat label="Passed">{percent(trend.pass_rate)}</Stat>
            <Stat label="Median">{duration(trend.median_ms)}</Stat>
            <Stat label="Median in the queue">{duration(trend.median_queued_ms)}</Stat>
          </dl>
        )}
      </div>
      <Loaded resource={resource}>{(data) => <History repo={repo} trend={data}/>}</Loaded>
    </>
  );
}
