// Scrolling through more pixels than an element may have: browsers stop at 17 to 33 million, fewer when zoomed.
//
// The scroll bar stands for a shorter element. Small moves, as of a wheel or a key, go pixel for pixel; dragging the
// bar goes in proportion; and once the scrolling rests, the bar is put where it belongs.
import type {RefObject} from 'preact';
import {useEffect, useRef, useState} from 'preact/hooks';
import {clamp} from '../lib/collections';
import {useLatest, useSize} from '../lib/hooks';

const MOST_PX = 4_000_000;
/** Both ends are true to scale, so that the bar cannot hit an end before the content does. */
const END_PX = 100_000;
const SMALL_MOVE_PX = 2500;
const REST_MS = 200;

/** Maps a position in one range of scrolling to the other. */
function convert(position: number, from: number, to: number): number {
  if (from === to || position <= END_PX) return position;
  if (position >= from - END_PX) return to - (from - position);
  return Math.round(END_PX + (position - END_PX) * (to - 2 * END_PX) / (from - 2 * END_PX));
}

export interface Scroller {
  /** The position in the content that is at the top of the view, and the height of the view. */
  top: number;
  height: number;
  /** The height to give the element that is scrolled. */
  extent: number;
  /** Add this to a position in the content to get that in the element. */
  shift: number;
  scrollTo: (top: number) => void;
  onScroll: () => void;
}

/** `onMove` hears of the reader's own moves, and whether they led to the end. */
export function useScroller(box: RefObject<HTMLElement>, content: number, onMove: (atEnd: boolean) => void): Scroller {
  const {height} = useSize(box);
  const [shown, setShown] = useState({top: 0, bar: 0});
  const position = useRef(shown);
  const rest = useRef<number>();
  useEffect(() => () => clearTimeout(rest.current), []);
  // Just over the limit there would be too little between the two ends.
  const extent = content > MOST_PX + 2 * END_PX ? MOST_PX : content;
  const limits = useLatest({top: Math.max(0, content - height), bar: Math.max(0, extent - height)});

  const scrollTo = (wanted: number): void => {
    if (!box.current) return;
    const top = clamp(wanted, 0, limits.current.top);
    box.current.scrollTop = convert(top, limits.current.top, limits.current.bar);
    setShown(position.current = {top, bar: box.current.scrollTop});
  };

  const onScroll = (): void => {
    const bar = box.current?.scrollTop ?? 0;
    const move = bar - position.current.bar, most = limits.current;
    if (move === 0) return;
    const scaled = most.top !== most.bar, atEnd = bar >= most.bar - 2;
    const stepwise = scaled && Math.abs(move) <= SMALL_MOVE_PX && bar > 0 && !atEnd;
    const top = stepwise ? clamp(position.current.top + move, 0, most.top) : convert(bar, most.bar, most.top);
    setShown(position.current = {top, bar});
    onMove(atEnd);
    clearTimeout(rest.current);
    if (stepwise) rest.current = setTimeout(() => scrollTo(position.current.top), REST_MS);
  };

  return {top: shown.top, height, extent, shift: shown.bar - shown.top, scrollTo, onScroll};
}
