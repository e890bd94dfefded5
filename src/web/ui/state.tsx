// Each state has a shape as well as a colour.
import type {JSX} from 'preact';
import type {Counts} from '../api/runs';
import {type State, STATE_NAMES, STATES} from '../lib/states';

const RING = 'M8 3.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 1 0 0-9.5';

const SHAPES: Record<State, string> = {
  success: 'M3.5 8.5l3 3l6-7',
  failure: 'M4 4l8 8M12 4l-8 8',
  timed_out: 'M4.5 3h7l-7 10h7z',
  in_progress: 'M8 3.25a4.75 4.75 0 1 1-4.75 4.75',
  queued: RING,
  cancelled: `${RING}M4.8 11.2l6.4-6.4`,
  skipped: 'M4.5 8h7',
  flaky: 'M2.5 9.5q2.5-6 5.5-1.5t5.5-1.5',
  allowed: 'M8 3.5v5.5M8 12.4v.1',
};

/** For where the state is also given in words. */
export function Shape({state}: {state: State}): JSX.Element {
  return <svg class={`shape ${state}`} viewBox="0 0 16 16" aria-hidden="true"><path d={SHAPES[state]}/></svg>;
}

export function StateIcon({state}: {state: State}): JSX.Element {
  const name = STATE_NAMES[state];
  return <span class="state-icon" role="img" aria-label={name} title={name}><Shape state={state}/></span>;
}

export function StateLabel({state}: {state: State}): JSX.Element {
  return <span class={`badge ${state}`}><Shape state={state}/>{STATE_NAMES[state]}</span>;
}

export function countStates(states: State[]): Partial<Record<State, number>> {
  const counts: Partial<Record<State, number>> = {};
  for (const state of states) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

export function StateCounts({counts, brief}: {counts: Partial<Record<State, number>> | Counts; brief?: boolean}):
    JSX.Element {
  const all: Partial<Record<State, number>> = counts;
  return (
    <span class="counts">
      {STATES.filter((state) => all[state]).map((state) => (
        <span key={state}>
          {brief ? <StateIcon state={state}/> : <Shape state={state}/>}
          {all[state]}{!brief && ` ${STATE_NAMES[state]}`}
        </span>
      ))}
    </span>
  );
}
