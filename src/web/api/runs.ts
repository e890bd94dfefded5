// The documents of runs and jobs, as far as the page reads them. docs/api.md describes them.

export type Status = 'queued' | 'in_progress' | 'completed';
export type Conclusion = 'success' | 'failure' | 'cancelled' | 'skipped' | 'timed_out';
export type Counts = Record<Conclusion | 'queued' | 'in_progress', number>;
export type Matrix = Record<string, unknown>;

interface Progress {
  status: Status;
  conclusion: Conclusion | null;
  completed_at: string | null;
}

export interface Run extends Progress {
  id: number;
  name: string;
  display_title: string;
  path: string;
  event: string;
  repo: string | null;
  head_sha: string | null;
  head_branch: string | null;
  run_attempt: number;
  reason: string;
  ad_hoc: boolean;
  imported: boolean;
  counts: Counts;
  created_at: string;
  estimated_completed_at: string | null;
}

export interface RunList {
  total_count: number;
  workflow_runs: Run[];
}

export interface Step extends Progress {
  number: number;
  name: string;
  started_at: string | null;
  first_line: number;
  end_line: number;
  cpu_ms: number | null;
  peak_memory_bytes: number | null;
  signal: string | null;
  out_of_memory: boolean;
}

export interface Job extends Progress {
  id: number;
  run_id: number;
  name: string;
  key: string;
  path: string;
  identity: string;
  matrix: Matrix;
  labels: string[];
  reason: string;
  continue_on_error: boolean;
  run_attempt: number;
  runner_name: string | null;
  gpus: string[];
  waited_for: number | null;
  ready_at: string | null;
  started_at: string | null;
  estimated_completed_at: string | null;
  log_lines: number;
  steps: Step[];
}

export interface Timing {
  total_ms: number;
  wall_ms: number;
  critical_path: number[];
  axes: {key: string; axis: string; value: string; count: number; mean_ms: number}[];
  slowest_steps: {
    key: string;
    name: string;
    count: number;
    total_ms: number;
    max_ms: number;
    cpu_ms: number | null;
    peak_memory_bytes: number | null;
  }[];
  advice: {wall_ms: number; paired_wall_ms: number; policy: string} | null;
}

export interface TimeChange {
  job: string;
  step: string;
  before_ms: number;
  after_ms: number;
}

export interface TimingComparison {
  wall: TimeChange;
  total: TimeChange;
  jobs: TimeChange[];
  steps: TimeChange[];
  left_out: string[];
}

export interface Artifact {
  id: number;
  job_id: number;
  name: string;
  size_in_bytes: number;
  expires_at: string;
}

export interface Annotation {
  annotation_level: 'failure' | 'warning' | 'notice';
  message: string;
  title: string;
  path: string;
  start_line: number | null;
  step: number;
}

export interface Finding {
  signature: string;
  generic: boolean;
  minor: boolean;
  line: number;
  text: string;
}

export interface Tests {
  passed: number;
  failed: number;
  skipped: number;
  cases: {name: string; outcome: 'passed' | 'failed' | 'skipped'; duration_ms: number; message: string}[];
}

export interface Outline {
  lines: number;
  groups: [first: number, end: number | null][];
  errors: number[];
}

export interface Runner {
  name: string;
  labels: string[];
  slots: number;
  busy: number;
  status: 'online' | 'offline';
  paused: string;
  gpus: string[];
  cpus: number;
  memory_bytes: number;
  flag: string;
}
