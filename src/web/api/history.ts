// The documents about a repository's commits, and about pools over time.
import type {Conclusion, Counts, Finding} from './runs';

export interface Commit {
  sha: string;
  title: string;
  created_at: string;
}

export interface Branches {
  default_branch: string;
  branches: {name: string}[];
}

export interface Incident {
  id: number;
  title: string;
  blocking: boolean;
  url: string;
  opened_by: string;
  opened_at: string;
}

export interface Leg {
  identity: string;
  name: string;
  workflow: string;
  key: string;
}

export interface GridCommit extends Commit {
  imported: boolean;
  /** A letter and a job's id for each column. */
  states: string;
  jobs: number[];
}

export interface Grid {
  branch: string;
  more: boolean;
  incidents: Incident[];
  columns: Leg[];
  commits: GridCommit[];
}

export type FailureClass = 'new' | 'infra' | 'flaky' | 'broken_trunk' | 'unstable';

export interface Failure {
  job_id: number | null;
  run_id: number;
  name: string;
  class: FailureClass;
  blocks: boolean;
  findings: Finding[];
  evidence: {text: string; job_id: number | null; sha: string | null}[];
}

export interface Triage {
  sha: string;
  base: string;
  merge_base: string | null;
  verdict: 'mergeable' | 'pending' | 'blocked';
  summary: string;
  counts: Counts;
  incidents: Incident[];
  failures: Failure[];
  obstacles: {text: string; blocks: boolean}[];
}

export interface Pull {
  number: number;
  title: string;
  author: string;
  url: string;
  open: boolean;
  fork: boolean;
  head_sha: string;
  head_branch: string;
  base_branch: string;
  hold: 'none' | 'approval' | 'conflict';
}

export interface Trend extends Leg {
  attempts: number;
  pass_rate: number | null;
  median_ms: number | null;
  latest_ms: number | null;
  median_queued_ms: number | null;
  slowdown: {sha: string; title: string; job_id: number; before_ms: number; after_ms: number} | null;
}

export interface TrendPoint extends Commit {
  job_id: number;
  conclusion: Conclusion;
  duration_ms: number;
  queued_ms: number;
}

export interface Flakiness {
  name: string;
  flips: number;
  commits: number;
  last_job_id: number;
  last_at: string;
}

export interface Pool {
  labels: string[];
  jobs: number;
  busy_ms: number;
  slots: number;
  use: number | null;
  median_queued_ms: number | null;
  p90_queued_ms: number | null;
  busy_slots: number[];
  queued_ms: (number | null)[];
}

export interface Pools {
  from: string;
  bucket_ms: number;
  pools: Pool[];
}
