// What got slower since an earlier run of the same workflow.
import type {JSX} from 'preact';
import {useResource} from '../api/resource';
import type {Run, RunList, TimeChange, TimingComparison} from '../api/runs';
import {change, duration, plural} from '../lib/format';
import {runPath} from '../lib/links';
import {useParam, withQuery} from '../lib/router';
import {runTitle} from '../runs/table';
import {type Option, ParamSelect} from '../ui/controls';
import {Loaded} from '../ui/feedback';
import {Section} from '../ui/parts';
import {numbers, Table} from '../ui/table';

function Changes({label, rows}: {label: string; rows: TimeChange[]}): JSX.Element {
  return (
    <Table label={`${label}s against the other run`} rows={rows} limit={8} columns={[
      {title: label, main: true, cell: ({job, step}) => (step ? `${job} / ${step}` : job)},
      numbers('Before', (row: TimeChange) => row.before_ms, duration, true),
      numbers('Now', (row: TimeChange) => row.after_ms, duration),
      numbers('Change', (row: TimeChange) => row.after_ms / row.before_ms - 1, change),
    ]}/>
  );
}

export function Comparison({run}: {run: Run}): JSX.Element | null {
  const other = useParam('vs');
  const passed = useResource<RunList>(withQuery('/runs', {repo: run.repo, path: run.path, status: 'success'}));
  const comparison = useResource<TimingComparison>(
    other ? `${runPath(run.id)}/timing/vs/${encodeURIComponent(other)}` : null);
  const options = (passed.data?.workflow_runs ?? []).filter(({id}) => id !== run.id)
    .map((each): Option => [each.id, `#${each.id} ${runTitle(each)}`]);
  if (options.length === 0 && !other) return null;
  const select = <ParamSelect name="vs" label="Run" value={other} options={[['', 'choose one'], ...options]}/>;
  return (
    <Section title="Against another run" aside={select}>
      {other && (
        <Loaded resource={comparison}>
          {({wall, total, jobs, steps, left_out: leftOut}) => (
            <>
              <p>
                Wall time went from {duration(wall.before_ms)} to <b>{duration(wall.after_ms)}</b>, and job time
                from {duration(total.before_ms)} to <b>{duration(total.after_ms)}</b>.
                {leftOut.length > 0 && ` That leaves out ${plural(leftOut.length, 'leg')} which did not pass in both.`}
              </p>
              <div class="columns"><Changes label="Job" rows={jobs}/><Changes label="Step" rows={steps}/></div>
            </>
          )}
        </Loaded>
      )}
    </Section>
  );
}
