// A log of any length. Only the rows on show exist.
import type {JSX} from 'preact';
import {useLayoutEffect, useMemo, useRef, useState} from 'preact/hooks';
import type {Job, Outline} from '../api/runs';
import {clamp, range} from '../lib/collections';
import {useLatest} from '../lib/hooks';
import {address, useParam} from '../lib/router';
import {useStore} from '../lib/store';
import {Notice} from '../ui/feedback';
import {type Folds, groupFold, Layout, stepFold} from './layout';
import {LineRow, StepRow} from './rows';
import {useScroller} from './scroller';
import {select, selectionIn} from './selection';
import {useLines} from './source';
import {LogToolbar} from './toolbar';

/** As in log.css. */
const ROW_PX = 20;
const SPARE_ROWS = 20;
/** Lines this many rows beyond those that are drawn are fetched ahead. */
const AHEAD_ROWS = 100;

interface Props {
  job: Job;
  outline: Outline;
  /** Where to open it if the address names no line. */
  failure: number | null;
  now: number;
}

/** Calls `reveal` when the address comes to name a line, or the same link is followed again. */
function useLinkedLine(reveal: (line: number) => void): void {
  const url = useStore(address);
  const previous = useRef<URL>();
  const latest = useLatest(reveal);
  useLayoutEffect(() => {
    const onlyParamsChanged = url.hash === previous.current?.hash && url.search !== previous.current.search;
    previous.current = url;
    const selection = selectionIn(url);
    if (selection && !onlyParamsChanged) latest.current(selection.first);
  }, [url, latest]);
}

export function Log({job, outline, failure, now}: Props): JSX.Element {
  const selection = selectionIn(useStore(address));
  const search = useParam('q'), timestamps = useParam('times') !== '', unfolded = useParam('unfold') !== '';
  const [folds, setFolds] = useState<Folds>(new Map());
  const [following, setFollowing] = useState(job.status !== 'completed' && !selection);
  /** A line to keep in view until the reader moves on: what loads above the log changes the view's size. */
  const [target, setTarget] = useState<number | null>(null);
  const wandered = useRef(false);
  const box = useRef<HTMLDivElement>(null);
  const layout = useMemo(() => new Layout(outline, job.steps, folds, unfolded), [outline, job.steps, folds, unfolded]);
  const scroller = useScroller(box, layout.rows * ROW_PX, (atEnd) => {
    wandered.current = !atEnd;
    setTarget(null);
    setFollowing(atEnd && job.status !== 'completed');
  });

  const stayPut = (): void => {
    setFollowing(false);
    setTarget(null);
  };
  const setOpen = (names: string[], open: boolean): void => {
    stayPut();
    setFolds((old) => new Map([...old, ...names.map((name) => [name, open] as const)]));
  };
  const reveal = (line: number): void => {
    setOpen(layout.foldsAround(line), true);
    setTarget(line);
  };
  const toEnd = (): void => {
    wandered.current = false;
    setTarget(null);
    setFollowing(job.status !== 'completed');
    scroller.scrollTo(Infinity);
  };
  const latest = useLatest({scroller, reveal, selection});
  useLinkedLine(reveal);
  useLayoutEffect(() => {
    if (failure !== null && !latest.current.selection && !wandered.current) latest.current.reveal(failure);
  }, [failure, latest]);
  useLayoutEffect(() => {
    const {top, height, scrollTo} = latest.current.scroller;
    if (following) scrollTo(Infinity);
    if (target === null || height === 0) return;
    const at = layout.rowOf(target) * ROW_PX;
    if (at >= top && at + ROW_PX <= top + height) return;
    // A step is read from its start; a failure needs what led up to it.
    scrollTo(at - (layout.stepAt(target)?.first_line === target ? 1 : Math.floor(height / ROW_PX * 0.6)) * ROW_PX);
  }, [following, target, layout, scroller.height, latest]);

  const topRow = Math.floor(scroller.top / ROW_PX), endRow = Math.ceil((scroller.top + scroller.height) / ROW_PX);
  const within = (row: number): number => clamp(row, 0, layout.rows);
  const firstRow = within(topRow - SPARE_ROWS);
  const rows = range(firstRow, within(endRow + SPARE_ROWS)).map((row) => layout.rowAt(row));
  const ahead = [topRow - AHEAD_ROWS, endRow + AHEAD_ROWS].map((row) => layout.rowAt(within(row)));
  const wanted = [...rows, ...ahead].map((row) => row.line).filter((line) => line < outline.lines);
  const {lines, error} = useLines(job.id, timestamps, wanted);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Home' && event.key !== 'End') return;
    event.preventDefault();
    if (event.key === 'End') return toEnd();
    wandered.current = true;
    stayPut();
    scroller.scrollTo(0);
  };

  return (
    <div class="log-pane">
      <LogToolbar job={job} errors={outline.errors} selected={selection?.first ?? null} following={following}
        topLine={layout.rowAt(topRow).line} onEnd={() => (following ? stayPut() : toEnd())}/>
      {error && !error.passes && <Notice tone="bad"><span class="sentence">{error.message}</span></Notice>}
      <div ref={box} class="card log" tabIndex={0} role="region" aria-label="Log" onScroll={scroller.onScroll}
        onKeyDown={onKeyDown} style={{'--digits': String(outline.lines).length}}>
        <div class="extent" style={{height: scroller.extent}}>
          <div class="rows" style={{top: firstRow * ROW_PX + scroller.shift}}>
            {rows.map((row) => {
              const {step, line, open = false} = row;
              const toggle = (): void => setOpen([step ? stepFold(step) : groupFold(line)], !open);
              if (step) return <StepRow key={stepFold(step)} step={step} open={open} now={now} onToggle={toggle}/>;
              const selected = selection ? line >= selection.first && line <= selection.last : line === failure;
              return (
                <LineRow key={line} row={row} text={lines.at(line)} timestamps={timestamps} search={search}
                  selected={selected} onSelect={select} onToggle={toggle}/>
              );
            })}
          </div>
        </div>
      </div>
    </div>
  );
}
