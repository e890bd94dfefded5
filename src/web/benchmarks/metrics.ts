// How benchmarks' metrics are named, ordered and written.
import type {Measure} from '../api/benchmarks';
import {groupBy, naturalOrder} from '../lib/collections';
import {NONE, percent} from '../lib/format';

/** PyTorch's headline metrics, which come before any other. */
const HEADLINES = new Map([
  ['pass_rate', 'Pass rate'],
  ['speedup', 'Speed-up'],
  ['compilation_latency', 'Compile time'],
  ['compression_ratio', 'Memory compression'],
]);
const FACTORS = ['speedup', 'compression_ratio'];

export const metricName = (metric: string): string => HEADLINES.get(metric) ?? metric;

export function byMetric<T extends Measure>(measures: T[]): [metric: string, measures: [T, ...T[]]][] {
  const headlines = [...HEADLINES.keys()];
  const rank = (metric: string): number => (HEADLINES.has(metric) ? headlines.indexOf(metric) : headlines.length);
  return ([...groupBy(measures, (measure) => measure.metric)] as [string, [T, ...T[]]][])
    .sort(([a], [b]) => rank(a) - rank(b) || naturalOrder(a, b));
}

export const groupName = ({suite, backend}: Measure): string => [suite, backend].filter(Boolean).join(' · ') || 'all';

const digits = new Intl.NumberFormat('en', {maximumSignificantDigits: 4});
const compact = new Intl.NumberFormat('en', {maximumSignificantDigits: 3, notation: 'compact'});

export function metricValue({metric, unit}: Measure, value: number | null): string {
  if (value === null) return NONE;
  if (metric === 'pass_rate') return percent(value);
  if (FACTORS.includes(metric)) return `${value.toFixed(2)}×`;
  const known = unit || (metric === 'compilation_latency' ? 's' : '');  // PyTorch's records name no unit
  return `${(Math.abs(value) >= 1e6 ? compact : digits).format(value)} ${known}`.trim();
}

export function metricNote({aggregate, better}: Measure): string {
  const how = {geomean: 'geometric mean', mean: 'mean', share: 'share of models'}[aggregate];
  return [how, better !== 'unknown' && `${better} is better`].filter(Boolean).join(', ');
}
