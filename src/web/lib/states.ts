// One vocabulary for how runs, jobs, steps and the grid's cells stand.
import type {Conclusion, Job, Status} from '../api/runs';

export type State = Conclusion | 'queued' | 'in_progress' | 'flaky' | 'allowed';

/** Most in need of attention first. */
export const STATE_NAMES: Record<State, string> = {
  failure: 'failed',
  timed_out: 'timed out',
  in_progress: 'running',
  queued: 'waiting',
  cancelled: 'cancelled',
  flaky: 'failed and passed',
  allowed: 'allowed to fail',
  success: 'passed',
  skipped: 'skipped',
};

export const STATES = Object.keys(STATE_NAMES) as State[];

export const isFailure = (state: State | null): boolean => state === 'failure' || state === 'timed_out';

export function stateOf(item: {status: Status; conclusion: Conclusion | null; continue_on_error?: boolean}): State {
  if (item.continue_on_error && isFailure(item.conclusion)) return 'allowed';
  return item.conclusion ?? (item.status === 'queued' ? 'queued' : 'in_progress');
}

/** How long a job or a step has run; null if it never started. */
export function ranMs(item: {started_at: string | null; completed_at: string | null}, now: number): number | null {
  if (!item.started_at) return null;
  return Math.max(0, (item.completed_at ? Date.parse(item.completed_at) : now) - Date.parse(item.started_at));
}

/** From when its needs were met until it got a slot. */
export function queuedMs(job: Job, now: number): number | null {
  return ranMs({started_at: job.ready_at, completed_at: job.started_at ?? job.completed_at}, now);
}
