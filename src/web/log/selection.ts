// The lines that the address names: #L12, or #L12-L20.
import {address, here, navigate} from '../lib/router';

/** Both count from 0, and both are selected. */
export interface Selection {
  first: number;
  last: number;
}

export function selectionIn({hash}: URL): Selection | null {
  const match = /^#L([1-9]\d*)(?:-L([1-9]\d*))?$/.exec(hash);
  return match && {first: Number(match[1]) - 1, last: Number(match[2] ?? match[1]) - 1};
}

export function select(line: number, extend = false): void {
  const anchor = extend ? selectionIn(address.value)?.first ?? line : line;
  const hash = anchor === line ? `#L${line + 1}` : `#L${Math.min(anchor, line) + 1}-L${Math.max(anchor, line) + 1}`;
  navigate(here({}) + hash, 'replace');
}
