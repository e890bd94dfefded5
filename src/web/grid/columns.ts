// The grid's columns, once its jobs have been filtered, grouped and folded; and what each cell then shows.
import type {FailureClass, Grid, GridCommit, Leg} from '../api/history';
import {groupBy, matcher} from '../lib/collections';
import {isFailure, type State, STATES} from '../lib/states';

const LETTERS: Record<string, State> = {
  q: 'queued', r: 'in_progress', s: 'success', f: 'failure', t: 'timed_out', c: 'cancelled', k: 'skipped', x: 'flaky',
  a: 'allowed',
};

/** With more jobs than fit on a screen, groups start folded. */
const MOST_UNFOLDED = 60;

export type Grouping = 'job' | 'workflow';

export interface Group {
  id: string;
  title: string;
  open: boolean;
  /** The columns that it covers. */
  first: number;
  count: number;
}

export interface GridColumn {
  key: string;
  label: string;
  name: string;
  group: Group;
  /** Indexes into the grid's own columns. A folded group has several. */
  legs: number[];
}

export interface Arrangement {
  filter: string;
  onlyFailing: boolean;
  grouping: Grouping;
  /** Whether groups are open, apart from those in `flipped`; undefined leaves it to their number. */
  open?: boolean;
  flipped: ReadonlySet<string>;
}

/** Shortens "build (x86, 3.9, gcc)" to what sets it apart from the other legs: "3.9, gcc". */
function shortLabels(legs: Leg[]): string[] {
  const parts = legs.map(({name}) => /^([^(]*) \((.*)\)$/.exec(name));
  const values = parts.map((part) => part?.[2]?.split(', ') ?? []);
  if (legs.length < 2 || parts.some((part) => !part || part[1] !== parts[0]?.[1])) return legs.map(({name}) => name);
  const shared = values[0]?.map((value, index) => values.every((other) => other[index] === value)) ?? [];
  return values.map((own, leg) => own.filter((_, index) => !shared[index]).join(', ') || (legs[leg]?.name ?? ''));
}

export function arrange(grid: Grid, {filter, onlyFailing, grouping, open, flipped}: Arrangement): GridColumn[] {
  const matches = matcher(filter);
  const hasFailed = (index: number): boolean => grid.commits.some(({states}) => 'ftx'.includes(states[index] ?? '.'));
  const legs = grid.columns.map((leg, index) => ({...leg, index}))
    .filter((leg) => matches(`${leg.workflow} ${leg.name}`) && (!onlyFailing || hasFailed(leg.index)));
  const startsOpen = open ?? legs.length <= MOST_UNFOLDED;
  const columns: GridColumn[] = [];
  const groups = groupBy(legs, (leg) => (grouping === 'job' ? `${leg.workflow}/${leg.key}` : leg.workflow));
  for (const [id, members] of groups) {
    const isOpen = members.length === 1 || startsOpen !== flipped.has(id);
    const title = grouping === 'job' ? members[0]?.key ?? id : id;
    const group = {id, title, open: isOpen, first: columns.length, count: isOpen ? members.length : 1};
    if (!isOpen) {
      columns.push({key: id, label: `${title} ×${members.length}`, name: id, group, legs: members.map((m) => m.index)});
      continue;
    }
    const labels = shortLabels(members);
    members.forEach(({identity, name, index}, place) =>
      columns.push({key: identity, label: labels[place] ?? name, name, group, legs: [index]}));
  }
  return columns;
}

export interface Cell {
  state: State;
  /** For a folded group, the job that most needs attention. */
  job: number;
  /** The states of all its legs that ran. */
  states: State[];
  kind?: FailureClass;
}

export type Classes = ReadonlyMap<number, FailureClass>;

/** Null if none of the column's legs ran on that commit. */
export function cellOf(commit: GridCommit, column: GridColumn, classes: Classes | undefined): Cell | null {
  const states: State[] = [];
  let worst: Cell | null = null, worstRank = Infinity;
  for (const leg of column.legs) {
    const state = LETTERS[commit.states[leg] ?? '.'], job = commit.jobs[leg] ?? 0;
    if (!state) continue;
    states.push(state);
    const kind = classes?.get(job);
    // A failure that is excused must not stand for a group that also has one which is not.
    const rank = isFailure(state) && (kind ?? 'new') === 'new' ? -1 : STATES.indexOf(state);
    if (rank < worstRank) [worst, worstRank] = [{state, job, states, kind}, rank];
  }
  return worst;
}
