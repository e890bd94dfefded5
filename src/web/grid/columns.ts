// The grid's columns, once its jobs have been filtered, grouped and folded; and what each cell then shows.
import type {FailureClass, Grid, GridCommit, Leg} from '../api/history';
import {groupBy, matcher, unique} from '../lib/collections';
import {shorten, shortener} from '../lib/names';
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
  workflow: string;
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

/** Under a heading that names their job, legs need just the values that set them apart. */
function shortLabels(legs: Leg[]): string[] {
  const names = legs.map(({name}) => name);
  const known = shorten(names);
  const oneJob = names.length > 1 && unique([...known.values()].map(({job}) => job)).length === 1;
  return names.map(oneJob ? (name) => known.get(name)?.values || name : shortener(names));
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
    const {workflow, key} = members[0] as Leg;
    const title = grouping === 'job' ? key : workflow;
    const group = {id, title, open: isOpen, first: columns.length, count: isOpen ? members.length : 1};
    if (!isOpen) {
      const label = `${title} ×${members.length}`;
      columns.push({key: id, label, name: id, workflow, group, legs: members.map(({index}) => index)});
      continue;
    }
    const labels = shortLabels(members);
    members.forEach(({identity, name, index}, place) =>
      columns.push({key: identity, label: labels[place] ?? name, name, workflow, group, legs: [index]}));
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
