import type {JSX} from 'preact';
import type {Job, Step} from '../api/runs';
import {largest} from '../lib/collections';
import {bytes, duration} from '../lib/format';
import {jobPath} from '../lib/links';
import {ranMs, stateOf} from '../lib/states';
import {hasLog} from '../log/layout';
import {StateIcon} from '../ui/state';

/** Below this, the ratio of two times is noise. */
const LEAST_MEASURED_MS = 1000;

function usage(step: Step, ms: number): string {
  if (step.cpu_ms === null || ms < LEAST_MEASURED_MS) return '';
  return `${(step.cpu_ms / ms).toFixed(1)} cores, ${bytes(step.peak_memory_bytes)}`;
}

function death({signal, out_of_memory: outOfMemory}: Step): string {
  return [signal && `killed by ${signal}`, outOfMemory && 'the machine ran out of memory'].filter(Boolean).join('; ');
}

export function Steps({job, now}: {job: Job; now: number}): JSX.Element {
  const longest = largest(job.steps.map((step) => ranMs(step, now) ?? 0), 1);
  return (
    <ol class="card steps" aria-label="Steps">
      {job.steps.map((step) => {
        const ms = step.conclusion === 'skipped' ? null : ranMs(step, now);
        return (
          <li key={step.number} style={{'--share': `${(ms ?? 0) / longest * 100}%`}}>
            <a href={hasLog(step) ? jobPath(job.id, step.first_line) : undefined}>
              <StateIcon state={stateOf(step)}/>
              <span class="name">
                <span title={step.name}>{step.name}</span>
                <small class="muted">{usage(step, ms ?? 0)}</small>
                <small class="bad-text">{death(step)}</small>
              </span>
              <span class="muted">{ms !== null && duration(ms)}</span>
            </a>
          </li>
        );
      })}
    </ol>
  );
}
