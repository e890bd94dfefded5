export const NONE = '–';

const pad = (value: number): string => String(value).padStart(2, '0');

export function duration(ms: number | null | undefined): string {
  if (ms === null || ms === undefined) return NONE;
  if (ms <= 0) return '0s';
  if (ms < 995) return `${Math.round(ms)}ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${pad(seconds % 60)}s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)}h ${pad(minutes % 60)}m`;
  const hours = Math.round(minutes / 60);
  return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** For a scale, where "5m 00s" says no more than "5m". */
export const roundDuration = (ms: number): string => duration(ms).replace(/ 0+[smh]$|\.0(?=s)/, '');

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;

/** The distances at which a scale of durations may have its marks. */
export const DURATION_STEPS = [
  ...[1, 5, 10, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 30, 365].map((count) => count * DAY),
];

export function day(time: string | number): string {
  return new Date(time).toLocaleDateString(undefined, {dateStyle: 'medium'});
}

/** How to label the times along a chart that covers `spanMs`. */
export function tickFormat(spanMs: number): (time: string | number) => string {
  const options: Intl.DateTimeFormatOptions =
    spanMs < 2 * DAY ? {timeStyle: 'short'} : {month: 'short', day: 'numeric'};
  return (time) => new Date(time).toLocaleString(undefined, options);
}

export function moment(time: string | number): string {
  return new Date(time).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'short'});
}

export function ago(time: string, now: number): string {
  const age = now - Date.parse(time);
  if (age < MINUTE) return 'just now';
  if (age < HOUR) return `${Math.floor(age / MINUTE)}m ago`;
  if (age < DAY) return `${Math.floor(age / HOUR)}h ago`;
  return `${Math.floor(age / DAY)}d ago`;
}

export function bytes(count: number | null): string {
  if (count === null) return NONE;
  const units = ['B', 'KB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), units.length - 1);
  return `${(count / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}

export function percent(share: number | null): string {
  if (share === null) return NONE;
  // One failure in a thousand must not read as 100%.
  return `${share > 0.99 && share < 1 ? Math.floor(share * 1000) / 10 : Math.round(share * 100)}%`;
}

/** A relative change, such as 0.12, with its sign. */
export function change(ratio: number | null): string {
  if (ratio === null || !Number.isFinite(ratio)) return NONE;
  const size = Math.abs(ratio * 100);
  return size < 0.05 ? '0%' : `${ratio < 0 ? '−' : '+'}${size.toFixed(size < 9.95 ? 1 : 0)}%`;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export const shortSha = (sha: string): string => sha.slice(0, 7);

export const classes = (...names: (string | false | null | undefined)[]): string => names.filter(Boolean).join(' ');
