/** Groups keep the order in which they first appear. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];

/** Unlike `Math.max(...values)`, these take lists of any length. */
export const largest = (values: number[], least = 0): number => values.reduce((a, b) => Math.max(a, b), least);
export const smallest = (values: number[]): number => values.reduce((a, b) => Math.min(a, b), Infinity);
export const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

export const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(high, value));

export const range = (from: number, to: number): number[] => Array.from({length: to - from}, (_, i) => from + i);

/** The number of items before the first for which `isBefore` is false, in a list that is ordered by it. */
export function partitionPoint<T>(items: readonly T[], isBefore: (item: T) => boolean): number {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function toggled<T>(items: Iterable<T>, item: T): Set<T> {
  const set = new Set(items);
  if (!set.delete(item)) set.add(item);
  return set;
}

/** Sets a key of a cache, and drops the one that was set longest ago if that makes too many. */
export function remember<K, V>(cache: Map<K, V>, key: K, value: V, most: number): void {
  cache.delete(key);
  cache.set(key, value);
  if (cache.size > most) cache.delete(cache.keys().next().value as K);
}

/** What every filter box means: the text has all of its words, and none of those that start with a minus. */
export function matcher(filter: string): (text: string) => boolean {
  const words = filter.toLowerCase().split(/\s+/).filter((word) => word && word !== '-');
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => (word.startsWith('-') ? !lower.includes(word.slice(1)) : lower.includes(word)));
  };
}

const collator = new Intl.Collator('en', {numeric: true});

export const naturalOrder = (a: string, b: string): number => collator.compare(a, b);
