// Where a run's time went.
import type {JSX} from 'preact';
import {apiUrl} from '../api/client';
import type {Job, Run, Timing} from '../api/runs';
import {groupBy, largest, smallest} from '../lib/collections';
import {bytes, change, duration, NONE} from '../lib/format';
import {runPath} from '../lib/links';
import {Empty, Notice} from '../ui/feedback';
import {Meter, Section} from '../ui/parts';
import {numbers, Table} from '../ui/table';
import {Comparison} from './comparison';
import {JobsTable} from './jobs';

type StepTiming = Timing['slowest_steps'][number];
type AxisTiming = Timing['axes'][number] & {quickest_ms: number};

const MOST_AXIS_VALUES = 16;

function Advice({advice}: {advice: NonNullable<Timing['advice']>}): JSX.Element {
  return (
    <Notice tone="info">
      If each leg waited only for its own build, this run would take <b>{duration(advice.paired_wall_ms)}</b> and
      not {duration(advice.wall_ms)}. Add this to <code>.github/weft.yml</code>:
      <pre>{advice.policy}</pre>
    </Notice>
  );
}

function SlowestSteps({steps}: {steps: StepTiming[]}): JSX.Element {
  const most = largest(steps.map((step) => step.total_ms));
  return (
    <Table label="Slowest steps" rows={steps} limit={10} columns={[
      {title: 'Step', main: true, cell: (step) => <><span class="muted">{step.key} / </span>{step.name}</>},
      numbers('Legs', (step: StepTiming) => step.count, String, true),
      numbers('Longest', (step: StepTiming) => step.max_ms, duration),
      numbers('Cores', (step: StepTiming) => (step.cpu_ms === null ? null : step.cpu_ms / (step.total_ms || 1)),
        (cores) => cores?.toFixed(1) ?? NONE, true),
      numbers('Memory', (step: StepTiming) => step.peak_memory_bytes, bytes, true),
      numbers('Total', (step: StepTiming) => step.total_ms,
        (ms) => <Meter share={(ms ?? 0) / most}>{duration(ms)}</Meter>),
    ]}/>
  );
}

function comparableAxes(axes: Timing['axes']): AxisTiming[] {
  return [...groupBy(axes, ({key, axis}) => `${key} ${axis}`).values()]
    .filter((values) => values.length > 1 && values.length <= MOST_AXIS_VALUES)
    .flatMap((values) => values.map((value) => ({...value, quickest_ms: smallest(values.map((v) => v.mean_ms))})));
}

function AxisMeans({job, axes}: {job: string; axes: AxisTiming[]}): JSX.Element {
  const most = largest(axes.map((axis) => axis.mean_ms));
  return (
    <Table label={`Means of ${job}`} rows={axes} columns={[
      {title: job, main: true, cell: (row) => <><span class="muted">{row.axis} = </span>{row.value}</>},
      numbers('Legs', (row: AxisTiming) => row.count, String, true),
      numbers('Over the quickest', (row: AxisTiming) => row.mean_ms / row.quickest_ms - 1 || null, change),
      numbers('Mean', (row: AxisTiming) => row.mean_ms, (ms) => <Meter share={(ms ?? 0) / most}>{duration(ms)}</Meter>),
    ]}/>
  );
}

export function TimingTables({run, jobs, timing, now}: {run: Run; jobs: Job[]; timing: Timing; now: number}):
    JSX.Element {
  if (!jobs.some((job) => job.started_at)) {
    return <Empty title="No job has started">Times show here as soon as one does.</Empty>;
  }
  const critical = timing.critical_path.flatMap((id) => jobs.find((job) => job.id === id) ?? []);
  const axes = comparableAxes(timing.axes);
  const csv = <a class="end" href={apiUrl(`${runPath(run.id)}/timing?format=csv`)} download>All jobs as CSV</a>;
  return (
    <>
      {timing.advice && <Advice advice={timing.advice}/>}
      <Section title="Critical path" aside={csv}><JobsTable label="Critical path" jobs={critical} now={now}/></Section>
      {timing.slowest_steps.length > 0 &&
        <Section title="Slowest steps"><SlowestSteps steps={timing.slowest_steps}/></Section>}
      {axes.length > 0 && (
        <Section title="Mean by axis value">
          <div class="columns">
            {[...groupBy(axes, ({key}) => key)].map(([job, own]) => <AxisMeans key={job} job={job} axes={own}/>)}
          </div>
        </Section>
      )}
      <Comparison run={run}/>
    </>
  );
}
