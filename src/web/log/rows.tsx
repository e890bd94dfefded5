// The rows of a log: a line of it, or the heading of a step.
import type {ComponentChild, JSX} from 'preact';
import {useMemo} from 'preact/hooks';
import type {Step} from '../api/runs';
import {classes, duration, plural} from '../lib/format';
import {isPlainClick} from '../lib/router';
import {ranMs, stateOf} from '../lib/states';
import {StateIcon} from '../ui/state';
import {type Piece, piecesOf} from './ansi';
import type {Row} from './layout';

/** Laying out a line of megabytes would freeze the page. */
const MOST_CHARACTERS = 10_000;

const MARK = /^##\[(group|endgroup|error|warning|notice|debug)\]/;
const MARK_WORDS: Record<string, string> = {
  error: 'Error: ', warning: 'Warning: ', notice: 'Notice: ', debug: 'Debug: ',
};

/** As the daemon's search does it, which also keeps the length. */
const asciiLower = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

/** A match may span pieces of different colours. */
function highlighted(pieces: Piece[], search: string): ComponentChild[] {
  const text = asciiLower(pieces.map((piece) => piece.text).join('')), wanted = asciiLower(search);
  const edges: number[] = [];
  for (let at = wanted ? text.indexOf(wanted) : -1; at >= 0; at = text.indexOf(wanted, at + wanted.length)) {
    edges.push(at, at + wanted.length);
  }
  let at = 0, passed = 0;
  return pieces.map((piece, index) => {
    const start = at, end = at + piece.text.length;
    const parts: ComponentChild[] = [];
    while (at < end) {
      while ((edges[passed] ?? Infinity) <= at) passed++;
      const stop = Math.min(edges[passed] ?? end, end);
      const part = piece.text.slice(at - start, stop - start);
      parts.push(passed % 2 === 1 ? <mark>{part}</mark> : part);
      at = stop;
    }
    return <span key={index} class={piece.class} style={piece.style}>{parts}</span>;
  });
}

function parse(raw: string, timestamps: boolean, search: string): {time: string; mark: string; body: ComponentChild} {
  const stampEnd = timestamps ? raw.indexOf(' ') : -1;
  const time = stampEnd > 0 ? new Date(raw.slice(0, stampEnd)).toLocaleTimeString('en-GB') : '';
  const mark = MARK.exec(raw.slice(stampEnd + 1, stampEnd + 16));
  const text = raw.slice(stampEnd + 1 + (mark?.[0].length ?? 0));
  const word = MARK_WORDS[mark?.[1] ?? ''];
  const over = text.length - MOST_CHARACTERS;
  const body = (
    <>
      {word && <b>{word}</b>}
      {highlighted(piecesOf(text.slice(0, MOST_CHARACTERS)), search)}
      {over > 0 && <i class="muted"> … the raw log has {plural(over, 'more character')}</i>}
    </>
  );
  return {time, mark: mark?.[1] ?? '', body};
}

interface LineProps {
  row: Row;
  /** Undefined while it loads. */
  text: string | undefined;
  timestamps: boolean;
  search: string;
  selected: boolean;
  onSelect: (line: number, extend: boolean) => void;
  onToggle: () => void;
}

export function LineRow({row, text, timestamps, search, selected, onSelect, onToggle}: LineProps): JSX.Element {
  const parsed = useMemo(
    () => (text === undefined ? null : parse(text, timestamps, search)), [text, timestamps, search]);
  const select = (event: MouseEvent): void => {
    if (!isPlainClick(event) && !event.shiftKey) return;
    event.preventDefault();
    onSelect(row.line, event.shiftKey);
  };
  return (
    <div class={classes('line', row.kind === 'grouped' && 'grouped', parsed?.mark && `is-${parsed.mark}`)}
      aria-current={selected} aria-busy={!parsed} data-line={row.line + 1}>
      <a class="number" href={`#L${row.line + 1}`} tabIndex={-1} onClick={select}>{row.line + 1}</a>
      {parsed?.time && <span class="stamp">{parsed.time}</span>}
      {row.kind === 'group' ?
        <button type="button" class="text fold" aria-expanded={row.open} onClick={onToggle}>{parsed?.body}</button> :
        <span class="text">{parsed?.body}</span>}
    </div>
  );
}

export function StepRow({step, open, now, onToggle}: {step: Step; open: boolean; now: number; onToggle: () => void}):
    JSX.Element {
  return (
    <div class="line step">
      <button type="button" class="fold" aria-expanded={open} onClick={onToggle}>
        <StateIcon state={stateOf(step)}/>{step.name}<span class="muted">{duration(ranMs(step, now))}</span>
      </button>
    </div>
  );
}
