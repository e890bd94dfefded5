// What a workflow would run, or what is wrong with it.
import type {JSX} from 'preact';
import type {Diagnostic, PlannedJob} from '../api/workflows';
import {groupBy} from '../lib/collections';
import {plural} from '../lib/format';
import {Notice} from '../ui/feedback';
import {Badge} from '../ui/parts';
import {Table} from '../ui/table';

export function Diagnostics({all, onShow}: {all: Diagnostic[]; onShow: (diagnostic: Diagnostic) => void}): JSX.Element {
  return (
    <>
      {all.map((diagnostic, index) => {
        const {severity, line, column, message, excerpt, caret} = diagnostic;
        return (
          <Notice key={index} tone={severity === 'error' ? 'bad' : 'warn'}>
            <button type="button" class="link" onClick={() => onShow(diagnostic)}>
              {severity === 'error' ? 'Error' : 'Warning'} at {line}:{column}
            </button>: {message}
            {excerpt && <pre class="excerpt">{excerpt}{'\n'}{' '.repeat(caret)}^</pre>}
          </Notice>
        );
      })}
    </>
  );
}

function poolOf(leg: PlannedJob['legs'][number]): string {
  return leg.runs_on ? leg.runs_on.join(', ') || 'a runner group' : 'known at run time';
}

export function Legs({jobs}: {jobs: PlannedJob[]}): JSX.Element {
  const legs = jobs.flatMap((job) => job.legs);
  const rows = jobs.flatMap((job) => {
    const pool = job.uses ? `calls ${job.uses}` : undefined;
    if (job.legs.length === 0) return [{job, name: `${job.id} (legs known at run time)`, pool: pool ?? ''}];
    return job.legs.map((leg) => ({job, name: leg.name, pool: pool ?? poolOf(leg)}));
  });
  return (
    <>
      <div class="toolbar">
        <b>{plural(legs.length, 'leg')}{jobs.some((job) => job.dynamic) && ', and more at run time'}</b>
        {[...groupBy(legs, poolOf)].map(([pool, own]) => <Badge key={pool}>{own.length} on {pool}</Badge>)}
      </div>
      <Table label="Legs" rows={rows} limit={50} columns={[
        {title: 'Leg', main: true, cell: (row) => row.name},
        {title: 'Needs', minor: true, cell: (row) => <span class="clipped">{row.job.needs.join(', ')}</span>},
        {title: 'Runs on', cell: (row) => <span class="clipped">{row.pool}</span>},
      ]}/>
    </>
  );
}
