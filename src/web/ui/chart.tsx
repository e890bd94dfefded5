// A line chart whose points can be read by pointer or by arrow keys, and opened.
import type {ComponentChildren, JSX} from 'preact';
import {useLayoutEffect, useRef, useState} from 'preact/hooks';
import uPlot from 'uplot';
import {clamp} from '../lib/collections';
import {NONE} from '../lib/format';
import {useLatest, useSize} from '../lib/hooks';
import {navigate} from '../lib/router';
import {Store, useStore} from '../lib/store';
import {lineStyle, type Plot, plotOptions} from './plot';

interface Props extends Plot {
  title: string;
  note?: string;
  /** What a point stands for, such as its commit. */
  describe: (index: number) => ComponentChildren;
  linkOf?: (index: number) => string;
  height?: number;
}

// A canvas does not follow the style sheet by itself.
const darkQuery = matchMedia('(prefers-color-scheme: dark)');
const dark = new Store(darkQuery.matches);
darkQuery.addEventListener('change', () => dark.set(darkQuery.matches));

function Swatch({index}: {index: number}): JSX.Element {
  const {colour, dash} = lineStyle(index);
  return (
    <svg class="swatch" viewBox="0 0 22 4" aria-hidden="true">
      <path d="M0 2h22" style={{stroke: `var(${colour})`, strokeDasharray: dash.join(' ')}}/>
    </svg>
  );
}

export function Chart(props: Props): JSX.Element {
  const {title, note, lines, describe, linkOf, format, height = 170} = props;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const [cursor, setCursor] = useState<number | null>(null);
  const {width} = useSize(box);
  const isDark = useStore(dark);
  const latest = useLatest(props);
  const content = JSON.stringify([lines, props.marks]);
  const last = (lines[0]?.values.length ?? 0) - 1;
  const shown = Math.min(cursor ?? last, last);

  useLayoutEffect(() => {
    if (!box.current || width === 0) return;
    const values = latest.current.lines.map((line) => line.values);
    const options = plotOptions(latest.current, width, height, setCursor);
    const drawn = new uPlot(options, [(values[0] ?? []).map((_, index) => index), ...values], box.current);
    plot.current = drawn;
    return () => drawn.destroy();
  }, [content, width, height, isDark, latest]);

  const open = (): void => {
    if (linkOf) navigate(linkOf(shown));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter') return open();
    const to = {ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last}[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    const index = clamp(to, 0, last);
    plot.current?.setCursor({left: plot.current.valToPos(index, 'x'), top: 0});
    setCursor(index);
  };

  return (
    <figure class="card chart" aria-label={title}>
      <figcaption><h3>{title}</h3><span class="muted">{note}</span></figcaption>
      <div ref={box} class="plot" style={{height}} tabIndex={0} role="application" onKeyDown={onKeyDown}
        aria-label={`${title}: the arrow keys move between points`}
        onPointerUp={(event) => event.pointerType === 'mouse' && event.button === 0 && cursor !== null && open()}/>
      <div class="readout" aria-live="polite">
        <div class="point">{shown >= 0 && describe(shown)}</div>
        <ul>
          {lines.map(({label, values}, index) => {
            const value = values[shown] ?? null;
            return <li key={label}><Swatch index={index}/>{label} <b>{value === null ? NONE : format(value)}</b></li>;
          })}
        </ul>
      </div>
    </figure>
  );
}
