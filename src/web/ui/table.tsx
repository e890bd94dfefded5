import type {ComponentChildren, JSX} from 'preact';
import {useState} from 'preact/hooks';
import {naturalOrder} from '../lib/collections';
import {classes} from '../lib/format';
import {setParams, useParam} from '../lib/router';

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  /** Makes the column sortable. Rows without a value go last. */
  sortBy?: (row: T) => number | string | null;
  numeric?: boolean;
  /** Takes the room that is left, and wraps. */
  main?: boolean;
  /** Left out on a phone. */
  minor?: boolean;
}

interface Props<T> {
  /** Names it to screen readers, and its order in the address. */
  label: string;
  columns: Column<T>[];
  rows: readonly T[];
  /** Keeps the focus on its row while rows come and go. */
  keyOf?: (row: T) => string | number;
  /** How many rows show before more are asked for. */
  limit?: number;
}

const MORE_ROWS = 500;

/** A column of numbers, which sorts by them. */
export function numbers<T>(
    title: string, valueOf: (row: T) => number | null, format: (value: number | null) => ComponentChildren,
    minor = false): Column<T> {
  return {title, cell: (row) => format(valueOf(row)), sortBy: valueOf, numeric: true, minor};
}

function sorted<T>(rows: readonly T[], sortBy: NonNullable<Column<T>['sortBy']>, descending: boolean): T[] {
  return rows.map((row) => ({row, value: sortBy(row)})).sort(({value: a}, {value: b}) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order = typeof a === 'number' && typeof b === 'number' ? a - b : naturalOrder(String(a), String(b));
    return descending ? -order : order;
  }).map(({row}) => row);
}

const slug = (text: string): string => text.toLowerCase().replace(/\W+/g, '-');

export function Table<T>({label, columns, rows, keyOf, limit = 100}: Props<T>): JSX.Element {
  const param = `sort.${slug(label)}`;
  const order = useParam(param);
  const [extra, setExtra] = useState(0);
  const descending = order.startsWith('-');
  const active = columns.find((column) => slug(column.title) === order.replace(/^-/, ''));
  const shown = (active?.sortBy ? sorted(rows, active.sortBy, descending) : rows).slice(0, limit + extra);
  const classOf = (column: Column<T>): string =>
    classes(column.numeric && 'numeric', column.main && 'main', column.minor && 'minor');
  const heading = (column: Column<T>): JSX.Element => {
    const direction = column === active ? (descending ? 'descending' : 'ascending') : undefined;
    const next = `${(direction ? !descending : column.numeric) ? '-' : ''}${slug(column.title)}`;
    return (
      <th key={column.title} scope="col" class={classOf(column)} aria-sort={direction}>
        {column.sortBy ?
          <button type="button" onClick={() => setParams({[param]: next})}>{column.title}</button> : column.title}
      </th>
    );
  };
  return (
    <div class="card table">
      <table aria-label={label}>
        <thead><tr>{columns.map(heading)}</tr></thead>
        <tbody>
          {shown.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {columns.map((column) => <td key={column.title} class={classOf(column)}>{column.cell(row)}</td>)}
            </tr>
          ))}
        </tbody>
      </table>
      {shown.length < rows.length && (
        <button type="button" class="more" onClick={() => setExtra(extra + MORE_ROWS)}>
          Show more ({(rows.length - shown.length).toLocaleString('en')} left)
        </button>
      )}
    </div>
  );
}
