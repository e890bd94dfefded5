// Two commits, or two devices, side by side.
import type {JSX} from 'preact';
import type {BenchmarkComparison, Compared, Measure} from '../api/benchmarks';
import {groupBy, matcher} from '../lib/collections';
import {change, NONE, plural} from '../lib/format';
import {here, useParam} from '../lib/router';
import {ParamCheckbox, ParamText} from '../ui/controls';
import {Empty, Notice, type Tone} from '../ui/feedback';
import {Badge, CommitLink, Section} from '../ui/parts';
import {type Column, numbers, Table} from '../ui/table';
import {byMetric, groupName, metricName, metricValue} from './metrics';

const TONES: Record<Compared['verdict'], Tone> = {
  regression: 'bad', improvement: 'good', changed: 'info', same: 'plain', new: 'info', missing: 'warn',
};

function Change({row}: {row: Compared}): JSX.Element {
  if (row.verdict === 'same') return <span class="muted">{change(row.change)}</span>;
  return <Badge tone={TONES[row.verdict]}>{row.change !== null && `${change(row.change)} `}{row.verdict}</Badge>;
}

/** As on PyTorch's dashboard: a row for each suite and backend, and a column for each metric. */
function Summaries({rows}: {rows: Compared[]}): JSX.Element {
  const metrics = byMetric(rows).map(([metric]): Column<[string, Compared[]]> => ({
    title: metricName(metric),
    numeric: true,
    cell: ([, own]) => {
      const row = own.find((each) => each.metric === metric);
      if (!row) return NONE;
      return (
        <>
          {row.base !== null && <span class="muted">{metricValue(row, row.base)} → </span>}
          <b>{metricValue(row, row.head)}</b><div><Change row={row}/></div>
        </>
      );
    },
  }));
  return (
    <Table label="Suites" rows={[...groupBy(rows, groupName)]}
      columns={[{title: 'Suite', cell: ([name]) => <b>{name}</b>}, ...metrics]}/>
  );
}

function Models({rows}: {rows: Compared[]}): JSX.Element {
  const matches = matcher(useParam('q'));
  const all = useParam('all') !== '';
  const shown = rows.filter((row) => (all || row.verdict !== 'same') &&
    matches(`${row.model} ${groupName(row)} ${row.metric} ${metricName(row.metric)} ${row.verdict}`));
  const controls = (
    <div class="toolbar end">
      <ParamCheckbox name="all" label="Also those within noise"/><ParamText name="q" label="Filter models" search/>
    </div>
  );
  return (
    <Section title="Models" aside={controls}>
      {shown.length === 0 ? <Empty title="Nothing to list">Clear the filter, or show those within noise.</Empty> : (
        <Table label="Models" rows={shown} columns={[
          {title: 'Model', main: true, sortBy: (row) => row.model, cell: (row) => (
            <span class="spaced">
              <a href={here({tab: '', model: row.model, q: ''})}>{row.model}</a>
              <span class="muted">{groupName(row)}</span>
            </span>
          )},
          {title: 'Metric', sortBy: (row) => row.metric, cell: (row) => metricName(row.metric)},
          {title: 'Base', numeric: true, minor: true, cell: (row) => metricValue(row, row.base)},
          {title: 'Head', numeric: true, minor: true, cell: (row) => metricValue(row, row.head)},
          numbers('Noise', (row: Compared) => row.noise, (noise) => change(noise).replace('+', '±'), true),
          {title: 'Change', numeric: true, sortBy: (row) => row.change, cell: (row) => <Change row={row}/>},
        ]}/>
      )}
    </Section>
  );
}

interface Props {
  repo: string;
  comparison: BenchmarkComparison;
  wanted: (measure: Measure) => boolean;
}

export function ComparisonTables({repo, comparison, wanted}: Props): JSX.Element {
  const {head, base, regressions, summaries, results} = comparison;
  const outcome = regressions > 0 ? plural(regressions, 'regression') : 'No regression';
  const side = ({sha, device}: typeof head): JSX.Element => <><CommitLink repo={repo} sha={sha}/> on {device}</>;
  return (
    <>
      <Notice tone={regressions > 0 ? 'bad' : base ? 'good' : 'plain'}>
        {base ?
          <><b>{outcome}</b> in {side(head)}, against {side(base)}.</> :
          <>There is nothing earlier to compare {side(head)} with.</>}
      </Notice>
      <Summaries rows={summaries.filter(wanted)}/>
      <Models rows={results.filter(wanted)}/>
    </>
  );
}
