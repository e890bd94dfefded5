// Search, and the other ways to get about a log.
import type {JSX} from 'preact';
import {useEffect, useRef} from 'preact/hooks';
import {apiUrl} from '../api/client';
import {useResource} from '../api/resource';
import type {Job} from '../api/runs';
import {partitionPoint} from '../lib/collections';
import {plural} from '../lib/format';
import {useKeys, useLatest} from '../lib/hooks';
import {jobPath} from '../lib/links';
import {useParam, withQuery} from '../lib/router';
import {ParamCheckbox, ParamText} from '../ui/controls';
import {select} from './selection';

const LIVE_SEARCH_MS = 5000;

interface Props {
  job: Job;
  errors: number[];
  /** The line that is selected, if any, and the first on show. */
  selected: number | null;
  topLine: number;
  following: boolean;
  onEnd: () => void;
}

/** Selects the next or previous of `lines`, going round at the ends. */
function step(lines: number[], from: number, direction: 1 | -1): void {
  const index = direction > 0 ?
    partitionPoint(lines, (line) => line <= from) : partitionPoint(lines, (line) => line < from) - 1;
  const line = lines.at(index % lines.length);
  if (line !== undefined) select(line);
}

export function LogToolbar({job, errors, selected, topLine, following, onEnd}: Props): JSX.Element {
  const search = useParam('q');
  const final = job.status === 'completed';
  const {data: found, error} = useResource<{lines: number[]; truncated: boolean}>(
    search ? withQuery(`${jobPath(job.id)}/log/search`, {q: search}) : null,
    {final, everyMs: () => (final ? null : LIVE_SEARCH_MS)});
  const matches = found?.lines ?? [];
  const from = selected ?? topLine - 1;
  const next = (): void => step(matches, from, 1), previous = (): void => step(matches, from, -1);
  useKeys({n: next, N: previous, e: () => step(errors, from, 1), E: () => step(errors, from, -1)});

  // A new search goes to its first match, unless it came with a link to a line.
  const answered = useRef(selected === null ? '' : search);
  const start = useLatest(selected ?? topLine);
  useEffect(() => {
    if ((search && !found) || answered.current === search) return;
    answered.current = search;
    step(found?.lines ?? [], start.current - 1, 1);
  }, [found, search, start]);

  const place = matches.indexOf(selected ?? -1) + 1;
  const total = `${matches.length.toLocaleString('en')}${found?.truncated ? '+' : ''}`;
  const count = matches.length === 0 ? 'no match' : place > 0 ? `${place} of ${total}` : `${total} found`;
  return (
    <div class="toolbar">
      <ParamText name="q" label="Search the log" search onEnter={(event) => (event.shiftKey ? previous() : next())}/>
      {search && (
        <span class="spaced">
          <button type="button" aria-label="Previous match" onClick={previous}>↑</button>
          <button type="button" aria-label="Next match" onClick={next}>↓</button>
          <span class="muted" role="status">{error?.message ?? (found ? count : 'searching…')}</span>
        </span>
      )}
      {errors.length > 0 &&
        <button type="button" title="Go to the next" onClick={() => step(errors, from, 1)}>
          {plural(errors.length, 'error')}
        </button>}
      <span class="end"/>
      <ParamCheckbox name="unfold" label="Unfold"/>
      <ParamCheckbox name="times" label="Times"/>
      <button type="button" aria-pressed={final ? undefined : following} onClick={onEnd}>
        {final ? 'End' : 'Follow'}
      </button>
      <a class="button" href={apiUrl(`${jobPath(job.id)}/log`)} download={`job-${job.id}.log`}>Raw</a>
    </div>
  );
}
