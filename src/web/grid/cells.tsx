// The rows of the grid. Cells are placed by their number, since only those in view exist.
import type {JSX} from 'preact';
import {useMemo} from 'preact/hooks';
import type {GridCommit} from '../api/history';
import {groupBy, range, unique} from '../lib/collections';
import {classes, shortSha} from '../lib/format';
import {commitPath, jobPath} from '../lib/links';
import {isFailure, STATE_NAMES, STATES} from '../lib/states';
import {Ago} from '../ui/parts';
import {countStates, Shape} from '../ui/state';
import {FAILURE_CLASSES} from '../ui/triage';
import {type Cell, cellOf, type Classes, type GridColumn, type Group} from './columns';

/** As in grid.css. */
export const CELL_PX = 20;

/** What is drawn moves on by this many cells at a time. */
export const BLOCK = 5;

/** Row -1 is that of the jobs' names, and column -1 that of the commits. */
export interface Place {
  row: number;
  column: number;
}

export const cellId = ({row, column}: Place): string => `cell_${row}_${column}`;

export function placeOf(target: EventTarget | null): Place | null {
  const [, row, column] = (target instanceof Element && target.closest('[id^=cell_]')?.id.split('_')) || [];
  return row ? {row: Number(row), column: Number(column)} : null;
}

export function describeCell(column: GridColumn, cell: Cell | null): string {
  if (!cell) return `${column.name}: did not run`;
  const kind = cell.kind ? ` (${FAILURE_CLASSES[cell.kind].name})` : '';
  if (column.legs.length === 1) return `${column.name}: ${STATE_NAMES[cell.state]}${kind}`;
  const counts = countStates(cell.states);
  const parts = STATES.filter((state) => counts[state]).map((state) => `${counts[state]} ${STATE_NAMES[state]}`);
  return `${column.name}: ${parts.join(', ')}${kind}`;
}

export function cellClass({state, kind}: Pick<Cell, 'state' | 'kind'>): string {
  return classes('cell', state, kind && kind !== 'new' && `excused ${FAILURE_CLASSES[kind].tone}`);
}

export function cellContent({state, states, kind}: Omit<Cell, 'job'>): JSX.Element | string | number {
  if (kind) return FAILURE_CLASSES[kind].letter;
  // Nearly all cells are these, and a character is far quicker to draw than a shape.
  if (state === 'success') return '✓';
  const failures = states.filter(isFailure).length;
  return failures > 1 ? Math.min(failures, 99) : <Shape state={state}/>;
}

interface Window {
  columns: GridColumn[];
  from: number;
  to: number;
}

/** Jobs of different workflows often have the same names, unless their groups are the workflows. */
export function namesWorkflows(columns: GridColumn[]): boolean {
  return columns.some(({workflow, group}) => workflow !== columns[0]?.workflow && group.id !== workflow);
}

function WorkflowBands({columns}: {columns: GridColumn[]}): JSX.Element {
  return useMemo(() => (
    <>
      {[...groupBy(columns.keys(), (index) => columns[index]?.workflow)].map(([workflow, indexes]) => (
        <div key={workflow} class="band workflow" title={workflow} aria-hidden="true"
          style={{'--at': indexes[0], '--count': indexes.length}}>
          <span>{workflow}</span>
        </div>
      ))}
    </>
  ), [columns]);
}

export function HeadRow({columns, from, to, onToggle}: Window & {onToggle: (group: Group) => void}): JSX.Element {
  const shown = columns.slice(from, to);
  return (
    <div class="grid-head" role="row" aria-rowindex={1}>
      <div id={cellId({row: -1, column: -1})} class="commit" role="columnheader" aria-colindex={1}>Commit</div>
      {namesWorkflows(columns) && <WorkflowBands columns={columns}/>}
      {unique(shown.map((column) => column.group)).filter((group) => group.count > 1).map((group) => (
        <div key={group.id} class="band" title={`Fold ${group.id}`} aria-hidden="true" onClick={() => onToggle(group)}
          style={{'--at': group.first, '--count': group.count}}>
          <span>{group.title}</span>
        </div>
      ))}
      {shown.map(({key, label, name, group, legs}, index) => {
        const folds = legs.length > 1 || group.count > 1;
        return (
          <div key={key} id={cellId({row: -1, column: from + index})} role="columnheader" aria-label={name} title={name}
            aria-colindex={from + index + 2} aria-expanded={folds ? group.open : undefined}
            class={classes('label', group.count > 1 && group.first === from + index && 'first')}
            style={{'--at': from + index}} onClick={() => folds && onToggle(group)}>
            {label}
          </div>
        );
      })}
    </div>
  );
}

interface RowProps extends Window {
  row: number;
  commit: GridCommit;
  known: Classes | undefined;
}

/** The cells from `from` on. Scrolling adds and drops whole blocks, and leaves the others alone. */
function CellBlock({row, commit, columns, from, known}: Omit<RowProps, 'to'>): JSX.Element {
  return useMemo(() => (
    <div class="cells" role="none" style={{'--at': from}}>
      {columns.slice(from, from + BLOCK).map((column, index) => {
        const cell = cellOf(commit, column, known);
        return (
          <a key={column.key} id={cellId({row, column: from + index})} role="gridcell" tabIndex={-1}
            aria-colindex={from + index + 2} aria-label={describeCell(column, cell)}
            class={cell ? cellClass(cell) : 'cell'} href={cell ? jobPath(cell.job) : undefined}>
            {cell && cellContent(cell)}
          </a>
        );
      })}
    </div>
  ), [row, commit, columns, from, known]);
}

export function CommitRow({repo, row, commit, columns, from, to, known}: RowProps & {repo: string}): JSX.Element {
  return useMemo(() => (
    <div class="grid-row" role="row" aria-rowindex={row + 2} style={{'--row': row}}>
      <a id={cellId({row, column: -1})} class="commit" role="rowheader" aria-colindex={1} tabIndex={-1}
        href={commitPath(repo, commit.sha)} title={commit.title}>
        <span class="sha">{shortSha(commit.sha)}</span><span class="title">{commit.title}</span>
        <Ago time={commit.created_at}/>
      </a>
      {range(from / BLOCK, Math.ceil(Math.min(to, columns.length) / BLOCK)).map((block) => (
        <CellBlock key={block} from={block * BLOCK} {...{row, commit, columns, known}}/>
      ))}
    </div>
  ), [repo, row, commit, columns, from, to, known]);
}
