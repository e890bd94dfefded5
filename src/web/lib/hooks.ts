import type {RefObject} from 'preact';
import {useEffect, useLayoutEffect, useRef, useState} from 'preact/hooks';

/** The time, which moves on every `everyMs`; with null it stands still. */
export function useNow(everyMs: number | null): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (everyMs === null) return;
    setNow(Date.now());
    const timer = setInterval(() => document.hidden || setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

/** For a listener that outlives the render which made it. */
export function useLatest<T>(value: T): {readonly current: T} {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

/** The value, once it has stayed the same for a moment. */
export function useSettled<T>(value: T, afterMs = 250): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), afterMs);
    return () => clearTimeout(timer);
  }, [value, afterMs]);
  return settled;
}

export function useSize(element: RefObject<HTMLElement>): {width: number; height: number} {
  const [size, setSize] = useState({width: 0, height: 0});
  useLayoutEffect(() => {
    const box = element.current;
    if (!box) return;
    const measure = (): void => {
      const {clientWidth: width, clientHeight: height} = box;
      setSize((old) => (old.width === width && old.height === height ? old : {width, height}));
    };
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(box);
    return () => observer.disconnect();
  }, [element]);
  return size;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Weft`;
  }, [title]);
}

/** Single keys, which count wherever no text is being typed. */
export function useKeys(actions: Record<string, () => void>): void {
  const latest = useLatest(actions);
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      // In a select, a letter picks an option.
      const typing = event.target instanceof Element && event.target.closest(
        `input:not([type=checkbox]), textarea, dialog${/\w/.test(event.key) ? ', select' : ''}`);
      const action = latest.current[event.key];
      if (!action || typing || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
      event.preventDefault();
      action();
    };
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, [latest]);
}
