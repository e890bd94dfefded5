// One job's matrix as a table on two of its axes. A cell holds the legs that differ only on the others.
import type {JSX} from 'preact';
import {useMemo} from 'preact/hooks';
import type {Job} from '../api/runs';
import {groupBy, largest, range, smallest} from '../lib/collections';
import {classes, duration} from '../lib/format';
import {jobPath} from '../lib/links';
import {setParams, useParam} from '../lib/router';
import {ranMs, STATE_NAMES, stateOf} from '../lib/states';
import {Select} from '../ui/controls';
import {countStates, Shape, StateCounts} from '../ui/state';
import {type Axis, type JobMatrix, type MatrixLeg, type Suspect, suspectOf, tellingAxes, valueOn} from './matrix';

const HEAT_LEVELS = 5;
const MOST_DEFAULT_COLUMNS = 6;

/** Returns the class that colours a leg by its time, from the quickest of `jobs` to the slowest. */
export function heatScale(jobs: Job[], now: number): (job: Job) => string {
  const times = jobs.map((job) => ranMs(job, now)).filter((ms) => ms !== null);
  const least = smallest(times), spread = largest(times) - least;
  return (job) => {
    const ms = ranMs(job, now);
    return ms === null ? 'plain' : `heat-${spread > 0 ? Math.round((ms - least) / spread * (HEAT_LEVELS - 1)) : 0}`;
  };
}

export function HeatLegend(): JSX.Element {
  const keys = range(0, HEAT_LEVELS).map((level) => <i key={level} class={`key heat-${level}`}/>);
  return <span class="legend">quickest{keys}slowest</span>;
}

function timeText(job: Job, now: number): string {
  const ms = ranMs(job, now);
  return ms === null ? STATE_NAMES[stateOf(job)] : duration(ms);
}

export function LegChip({job, label, now, heat}: {job: Job; label: string; now: number; heat?: string}): JSX.Element {
  const state = stateOf(job), ms = ranMs(job, now);
  const description = `${job.name}: ${STATE_NAMES[state]}${ms === null ? '' : `, ${duration(ms)}`}`;
  return (
    <a class={`chip ${heat ?? state}`} href={jobPath(job.id)} aria-label={description}
      title={`${description}\n${job.reason}`.trim()}>
      <Shape state={state}/><span class="label">{label}</span>
      <span class="time">{timeText(job, now)}</span>
    </a>
  );
}

function SuspectNote({suspect: {conditions, failed, passed, allFailures}}: {suspect: Suspect}): JSX.Element {
  return (
    <p class="notice bad suspect-note">
      {failed === allFailures ? `All ${failed} failures have ` : `${failed} of the ${allFailures} failures have `}
      {conditions.map(([axis, value], index) => <span key={axis}>{index > 0 && ' and '}<b>{axis} = {value}</b></span>)}
      {passed === 0 ? '. No such leg passed.' : `. ${passed} of those legs passed.`}
    </p>
  );
}

/** The suspect axes come first, so that the failures line up; then those with the most values. */
function defaultAxes({legs, axes}: JobMatrix, suspect: Suspect | null): Axis[] {
  const weight = (axis: Axis): number =>
    axis.values.length + (suspect?.conditions.some(([name]) => name === axis.name) ? legs.length : 0);
  const best = tellingAxes(legs, [...axes].sort((a, b) => weight(b) - weight(a))).slice(0, 2)
    .sort((a, b) => b.values.length - a.values.length);
  return best.length === 2 && best.every(({values}) => values.length > MOST_DEFAULT_COLUMNS) ? best.slice(0, 1) : best;
}

export function Pivot({matrix, byTime, now}: {matrix: JobMatrix; byTime: boolean; now: number}): JSX.Element {
  const {title, legs, axes} = matrix;
  const suspect = useMemo(() => suspectOf(matrix), [matrix]);
  const defaults = useMemo(() => defaultAxes(matrix, suspect), [matrix, suspect]);
  const rowsParam = `rows.${title}`, columnsParam = `columns.${title}`;
  const named = (name: string): Axis | undefined => axes.find((axis) => axis.name === name);
  const rows = named(useParam(rowsParam)) ?? defaults[0] as Axis;
  const columnsName = useParam(columnsParam, defaults.find((axis) => axis !== rows)?.name);
  const columns = columnsName === rows.name ? undefined : named(columnsName);
  const rest = useMemo(() => tellingAxes(legs, axes, columns ? [rows, columns] : [rows]), [legs, axes, rows, columns]);

  const cellKey = (row: string, column: string): string => JSON.stringify([row, column]);
  const cells = groupBy(legs, (leg) => cellKey(valueOn(leg, rows.name), columns ? valueOn(leg, columns.name) : ''));
  const labelOf = (leg: MatrixLeg): string => rest.map(({name}) => valueOn(leg, name)).join(', ');
  const letters = largest(legs.map((leg) => labelOf(leg).length)) +
    largest(legs.map(({job}) => (job.conclusion ? timeText(job, now) : '00m 00s').length));
  const heatOf = byTime ? heatScale(legs.map((leg) => leg.job), now) : undefined;
  const heading = (axis: Axis, value: string, scope: 'row' | 'col'): JSX.Element => {
    const suspected = suspect?.conditions.some(([name, shared]) => name === axis.name && shared === value);
    return <th key={value} scope={scope} class={classes(suspected && 'suspect')}>{value}</th>;
  };
  // Choosing the other side's axis swaps the two.
  const choose = (row: string, column: string): void => setParams({[rowsParam]: row, [columnsParam]: column || '-'});
  const names = axes.map((axis) => axis.name);

  return (
    <section class="card pivot" aria-label={`Matrix of ${title}`}>
      <div class="section-head">
        <h3>{title}</h3>
        <StateCounts counts={countStates(legs.map((leg) => stateOf(leg.job)))} brief/>
        {axes.length > 1 && (
          <div class="toolbar end">
            <Select label="Rows" value={rows.name} options={names}
              onChange={(name) => choose(name, name === columns?.name ? rows.name : columns?.name ?? '')}/>
            <Select label="Columns" value={columns?.name ?? ''} options={[...names, '']}
              onChange={(name) => choose(name === rows.name ? (columns ?? rest[0] ?? rows).name : rows.name, name)}/>
          </div>
        )}
      </div>
      <div class="sideways">
        <table style={{'--letters': letters}}>
          {columns && <thead><tr><td/>{columns.values.map((value) => heading(columns, value, 'col'))}</tr></thead>}
          <tbody>
            {rows.values.map((row) => (
              <tr key={row}>
                {heading(rows, row, 'row')}
                {(columns?.values ?? ['']).map((column) => (
                  <td key={column}>
                    <div class="chips">
                      {cells.get(cellKey(row, column))?.map((leg) => (
                        <LegChip key={leg.job.id} job={leg.job} now={now} heat={heatOf?.(leg.job)}
                          label={labelOf(leg)}/>
                      ))}
                    </div>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {suspect && <SuspectNote suspect={suspect}/>}
    </section>
  );
}
