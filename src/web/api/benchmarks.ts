import type {Commit} from './history';

export type Configuration = Record<'benchmark' | 'mode' | 'dtype' | 'device', string>;

export interface Measure {
  suite: string;
  backend: string;
  model: string;
  metric: string;
  unit: string;
  better: 'higher' | 'lower' | 'unknown';
  aggregate: string;
}

export interface Series extends Measure {
  values: (number | null)[];
  /** Indexes of commits. */
  regressions: number[];
}

export interface BenchmarkHistory {
  commits: Commit[];
  series: Series[];
}

export interface Compared extends Measure {
  base: number | null;
  head: number | null;
  change: number | null;
  noise: number;
  verdict: 'regression' | 'improvement' | 'changed' | 'same' | 'new' | 'missing';
}

export interface BenchmarkComparison {
  head: {sha: string; device: string};
  base: {sha: string; device: string} | null;
  regressions: number;
  summaries: Compared[];
  results: Compared[];
}
