// Where each job lies on a run's timeline. Times are milliseconds from the run's submission.
import type {Job} from '../api/runs';
import {groupBy, naturalOrder} from '../lib/collections';

export interface Span {
  job: Job;
  ready: number;
  /** For a job that has not started, the same as `end`. */
  start: number;
  end: number;
}

export interface RunnerLanes {
  /** Null for the jobs that have no runner yet. */
  runner: string | null;
  spans: Span[];
  /** A lane holds jobs that do not overlap, as a slot does. */
  lanes: Span[][];
}

/** Jobs that never were ready, or were skipped, have no span. */
export function spansOf(jobs: Job[], origin: number, now: number): Span[] {
  const at = (time: string | null): number => Math.max(0, (time ? Date.parse(time) : now) - origin);
  return jobs.filter((job) => (job.started_at ?? job.ready_at) && job.conclusion !== 'skipped').map((job) => ({
    job,
    ready: at(job.ready_at ?? job.started_at),
    start: at(job.started_at ?? job.completed_at),
    end: at(job.completed_at),
  })).sort((a, b) => a.start - b.start);
}

function pack(spans: Span[]): Span[][] {
  const lanes: Span[][] = [];
  for (const span of spans) {
    const free = lanes.find((lane) => (lane.at(-1)?.end ?? 0) <= span.start);
    if (free) free.push(span);
    else lanes.push([span]);
  }
  return lanes;
}

export function lanesOf(spans: Span[], lanePerJob: boolean): RunnerLanes[] {
  const runnerOf = ({job}: Span): string | null => (job.started_at ? job.runner_name ?? 'unknown runner' : null);
  const lanes = (runner: string | null, own: Span[]): Span[][] => {
    if (lanePerJob) return own.map((span) => [span]);
    return runner === null ? [] : pack(own);
  };
  return [...groupBy(spans, runnerOf)]
    .map(([runner, own]) => ({runner, spans: own, lanes: lanes(runner, own)}))
    .sort((a, b) => Number(a.runner === null) - Number(b.runner === null) ||
      naturalOrder(a.runner ?? '', b.runner ?? ''));
}

/** How many of these jobs were ready and without a slot, from each moment at which that changed. */
export function queueDepths(spans: Span[]): [time: number, depth: number][] {
  let depth = 0;
  return spans.filter(({ready, start}) => start > ready)
    .flatMap(({ready, start}): [number, number][] => [[ready, 1], [start, -1]])
    .sort((a, b) => a[0] - b[0] || a[1] - b[1])
    .map(([time, step]) => [time, depth += step]);
}
