// The grid itself: one stop for the Tab key, within which the arrow keys move a cursor.
import type {JSX} from 'preact';
import {useLayoutEffect, useMemo, useRef, useState} from 'preact/hooks';
import type {FailureClass, GridCommit} from '../api/history';
import {useSession} from '../api/session';
import {clamp} from '../lib/collections';
import {classes, shortSha} from '../lib/format';
import {useSize} from '../lib/hooks';
import {STATE_NAMES, STATES} from '../lib/states';
import {FAILURE_CLASSES} from '../ui/triage';
import {
  BLOCK, CELL_PX, cellClass, cellContent, cellId, CommitRow, describeCell, HeadRow, namesWorkflows, type Place, placeOf,
} from './cells';
import {useClasses} from './classes';
import {cellOf, type GridColumn, type Group} from './columns';

/** Where the grid was left, so that coming back from a job finds it there. */
let lastSeen: {address: string; top: number; left: number; cursor: Place} | undefined;

interface Props {
  repo: string;
  commits: GridCommit[];
  columns: GridColumn[];
  onToggle: (group: Group) => void;
}

function Legend(): JSX.Element {
  return (
    <>
      {STATES.map((state) => (
        <span key={state}>
          <i class={cellClass({state})}>{cellContent({state, states: []})}</i>{STATE_NAMES[state]}
        </span>
      ))}
      {Object.entries(FAILURE_CLASSES).map(([kind, {name, letter, meaning}]) => (
        <span key={kind} title={meaning}>
          <i class={cellClass({state: 'failure', kind: kind as FailureClass})}>{letter}</i>{name}
        </span>
      ))}
    </>
  );
}

function moved({row, column}: Place, key: string, pageRows: number): Place | undefined {
  return {
    ArrowUp: {row: row - 1, column}, ArrowDown: {row: row + 1, column},
    ArrowLeft: {row, column: column - 1}, ArrowRight: {row, column: column + 1},
    PageUp: {row: row - pageRows, column}, PageDown: {row: row + pageRows, column},
    Home: {row, column: -1}, End: {row, column: Infinity},
  }[key];
}

/** The offset nearest to `scrolled` at which a cell is within `room`. */
const showing = (index: number, scrolled: number, room: number): number =>
  clamp(scrolled, (index + 1) * CELL_PX - room, index * CELL_PX);

export function Board({repo, commits, columns, onToggle}: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const {width, height} = useSize(box);
  const [corner, setCorner] = useState<Place>({row: 0, column: 0});
  const [wantedCursor, setCursor] = useState<Place>({row: 0, column: -1});
  const [pointed, setPointed] = useState<Place | null>(null);
  const inside = ({row, column}: Place): Place =>
    ({row: clamp(row, -1, commits.length - 1), column: clamp(column, -1, columns.length - 1)});
  const cursor = inside(wantedCursor);

  // The headings cover a block or more of the view, which is what keeps its far sides filled between steps.
  const firstRow = Math.max(0, corner.row - BLOCK), endRow = corner.row + Math.ceil(height / CELL_PX);
  const from = Math.max(0, corner.column - BLOCK), to = corner.column + Math.ceil(width / CELL_PX);
  const drawn = {columns, from, to};
  const shown = useMemo(() => commits.slice(firstRow, endRow), [commits, firstRow, endRow]);
  const {local} = useSession();
  const known = useClasses(repo, useMemo(() => (local ? [] : shown), [local, shown]));

  const onScroll = (): void => {
    const blockAt = (px = 0): number => Math.floor(px / CELL_PX / BLOCK) * BLOCK;
    const row = blockAt(box.current?.scrollTop), column = blockAt(box.current?.scrollLeft);
    if (row !== corner.row || column !== corner.column) setCorner({row, column});
  };
  const notePlace = (): void => {
    lastSeen = {address: location.href, top: box.current?.scrollTop ?? 0, left: box.current?.scrollLeft ?? 0, cursor};
  };
  useLayoutEffect(() => {
    if (lastSeen?.address !== location.href) return;
    box.current?.scrollTo(lastSeen.left, lastSeen.top);
    box.current?.focus({preventScroll: true});
    setCursor(lastSeen.cursor);
  }, []);
  const onKeyDown = (event: KeyboardEvent): void => {
    const view = box.current, frozen = document.getElementById(cellId({row: -1, column: -1}));
    if (!view || !frozen || event.altKey) return;
    if (event.key === 'Enter') return document.getElementById(cellId(cursor))?.click();
    const room = {width: width - frozen.offsetWidth, height: height - frozen.offsetHeight};
    const wanted = moved(cursor, event.key, Math.floor(room.height / CELL_PX));
    if (!wanted) return;
    event.preventDefault();
    const next = inside(wanted);
    if (next.row >= 0) view.scrollTop = showing(next.row, view.scrollTop, room.height);
    view.scrollLeft = showing(next.column, view.scrollLeft, room.width);
    onScroll();
    setCursor(next);
    setPointed(next);
  };

  const commit = commits[pointed?.row ?? -1], column = columns[pointed?.column ?? -1];
  const detail = commit && column &&
    `${shortSha(commit.sha)} · ${describeCell(column, cellOf(commit, column, known.get(commit.sha)))}`;
  return (
    <div class={classes('card board fills', namesWorkflows(columns) && 'with-workflows')}
      style={{'--rows': commits.length, '--columns': columns.length}}>
      <div ref={box} class="grid" role="grid" aria-label="Commits by jobs" tabIndex={0}
        aria-rowcount={commits.length + 1} aria-colcount={columns.length + 1} aria-activedescendant={cellId(cursor)}
        onScroll={onScroll} onKeyDown={onKeyDown} onMouseOver={(event) => setPointed(placeOf(event.target))}
        onMouseLeave={() => setPointed(null)} onBlur={() => setPointed(null)} onClick={notePlace}>
        <div class="sheet" role="rowgroup">
          <HeadRow {...drawn} onToggle={onToggle}/>
          {height > 0 && shown.map((each, index) => (
            <CommitRow key={each.sha} repo={repo} row={firstRow + index} commit={each} known={known.get(each.sha)}
              {...drawn}/>
          ))}
          {column && <div class="guide" style={{'--at': pointed?.column}}/>}
          <div class={classes('cursor', cursor.row < 0 && 'in-head', cursor.column < 0 && 'on-commit')}
            style={{'--row': cursor.row, '--at': cursor.column}}/>
        </div>
      </div>
      <div class="legend"><Legend/>{detail && <span class="detail">{detail}</span>}</div>
    </div>
  );
}
