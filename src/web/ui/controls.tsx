import type {ComponentChildren, JSX} from 'preact';
import {useEffect, useRef, useState} from 'preact/hooks';
import {refresh} from '../api/activity';
import {type ApiError, asApiError} from '../api/client';
import {useKeys} from '../lib/hooks';
import {here, type Query, setParams, useParam} from '../lib/router';

export type Option = string | readonly [value: string | number, label: string];

interface SelectProps {
  label: string;
  value: string | number;
  options: readonly Option[];
  onChange: (value: string) => void;
}

export function Select({label, value, options, onChange}: SelectProps): JSX.Element {
  const pairs = options.map((option) => (typeof option === 'string' ? [option, option || 'none'] as const : option));
  // A link may name what the list lacks, such as a branch with no recent runs.
  if (!pairs.some(([known]) => String(known) === String(value))) pairs.push([value, String(value)]);
  return (
    <label class="field">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {pairs.map(([known, text]) => <option key={known} value={known}>{text}</option>)}
      </select>
    </label>
  );
}

/** A choice that is kept in the address. `resets` are the parameters that it makes meaningless. */
export function ParamSelect({name, resets, ...select}: {name: string; resets?: Query} & Omit<SelectProps, 'onChange'>):
    JSX.Element {
  return <Select {...select} onChange={(value) => setParams({page: '', ...resets, [name]: value})}/>;
}

export function ParamCheckbox({name, label}: {name: string; label: string}): JSX.Element {
  return (
    <label class="check">
      <input type="checkbox" checked={useParam(name) !== ''}
        onChange={(event) => setParams({[name]: event.currentTarget.checked && 1})}/>
      {label}
    </label>
  );
}

const TYPING_PAUSE_MS = 200;

interface TextProps {
  name: string;
  label: string;
  placeholder?: string;
  /** The view's main box, which the slash key leads to. */
  search?: boolean;
  /** It takes the focus when it appears. */
  focused?: boolean;
  /** Enter, on text that is already in the address. */
  onEnter?: (event: KeyboardEvent) => void;
}

/** Text that goes into the address when typing pauses, or the box is left. */
export function ParamText({name, label, placeholder, search, focused, onEnter}: TextProps): JSX.Element {
  const value = useParam(name);
  const [draft, setDraft] = useState<string | null>(null);
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number>();
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => (focused ? input.current?.select() : undefined), [focused]);
  useKeys(search ? {'/': () => input.current?.select()} : {});
  const commit = (text: string): void => {
    clearTimeout(timer.current);
    setDraft(null);
    if (text !== value) setParams({[name]: text});
  };
  const box = (
    <input ref={input} type={search ? 'search' : 'text'} value={draft ?? value} aria-label={label}
      placeholder={search ? label : placeholder} spellcheck={false} autocapitalize="off" autocomplete="off"
      onInput={({currentTarget: {value: text}}) => {
        setDraft(text);
        clearTimeout(timer.current);
        timer.current = setTimeout(() => commit(text), TYPING_PAUSE_MS);
      }}
      onBlur={() => draft !== null && commit(draft)}
      onKeyDown={(event) => {
        if (event.key !== 'Enter') return;
        if (event.currentTarget.value === value) onEnter?.(event);
        commit(event.currentTarget.value);
      }}/>
  );
  return search ? box : <label class="field"><span>{label}</span>{box}</label>;
}

interface TabsProps<T> {
  current: T;
  /** The first is the default. A count of 0 is not shown. */
  tabs: readonly (readonly [value: T, label: string, count?: number])[];
}

export function Tabs<T extends string>({current, tabs}: TabsProps<T>): JSX.Element {
  return (
    <nav class="tabs" aria-label="Parts of this view">
      {tabs.map(([value, label, count], index) => (
        <a key={value} href={here({tab: index > 0 && value, q: ''})} aria-current={value === current && 'page'}>
          {label}{count ? <span class="count">{count}</span> : null}
        </a>
      ))}
    </nav>
  );
}

export function Pager({page, more}: {page: number; more: boolean}): JSX.Element | null {
  if (page === 1 && !more) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {page > 1 && <a class="button" href={here({page: page > 2 && page - 1})}>Newer</a>}
      <span class="muted">Page {page}</span>
      {more && <a class="button" href={here({page: page + 1})}>Older</a>}
    </nav>
  );
}

export interface Action {
  busy: boolean;
  error: ApiError | null;
  start: (work: () => Promise<unknown>) => void;
}

/** A request that changes something: it runs once at a time, keeps its error, and has the views ask again. */
export function useAction(): Action {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<ApiError | null>(null);
  const start = (work: () => Promise<unknown>): void => {
    if (busy) return;
    setBusy(true);
    setError(null);
    work().then(refresh, (thrown) => setError(asApiError(thrown))).finally(() => setBusy(false));
  };
  return {busy, error, start};
}

export function ActionError({action}: {action: Action}): JSX.Element | null {
  return action.error && <span class="action-error sentence" role="alert">{action.error.message}</span>;
}

export function ActionButton({work, children}: {work: () => Promise<unknown>; children: ComponentChildren}):
    JSX.Element {
  const action = useAction();
  return (
    <>
      <button type="button" aria-disabled={action.busy} onClick={() => action.start(work)}>{children}</button>
      <ActionError action={action}/>
    </>
  );
}
