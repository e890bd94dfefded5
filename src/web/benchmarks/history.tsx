// A chart for each metric, with a line for each suite and backend.
import type {JSX} from 'preact';
import type {BenchmarkHistory, Series} from '../api/benchmarks';
import type {Commit} from '../api/history';
import {change} from '../lib/format';
import {here} from '../lib/router';
import {overCommits} from '../trends/span';
import {Chart} from '../ui/chart';
import {Empty} from '../ui/feedback';
import {Ago, CommitLink, Section} from '../ui/parts';
import type {Mark} from '../ui/plot';
import {Table} from '../ui/table';
import {byMetric, groupName, metricName, metricNote, metricValue} from './metrics';

const comparisonAt = (commit: Commit | undefined): string =>
  here({tab: 'compare', head: commit?.sha, base: '', base_device: ''});

function Regressions({repo, commits, series}: {repo: string} & BenchmarkHistory): JSX.Element | null {
  const rows = series.flatMap((each) => each.regressions.map((index) => ({
    series: each,
    index,
    commit: commits[index] as Commit,
    before: each.values.slice(0, index).findLast((value) => value !== null) ?? null,
    after: each.values[index] ?? null,
  }))).sort((a, b) => b.index - a.index);
  if (rows.length === 0) return null;
  return (
    <Section title="Regressions">
      <Table label="Regressions" rows={rows} limit={5} columns={[
        {title: 'Metric', main: true, cell: ({series: each, commit}) => (
          <>
            <a href={comparisonAt(commit)}><b>{metricName(each.metric)}</b> of {groupName(each)}</a>
            <div class="under"><CommitLink repo={repo} sha={commit.sha}/><span>{commit.title}</span></div>
          </>
        )},
        {title: 'Values', numeric: true, minor: true,
          cell: (row) => `${metricValue(row.series, row.before)} → ${metricValue(row.series, row.after)}`},
        {title: 'Change', numeric: true,
          cell: ({before, after}) => change(before && after !== null ? after / before - 1 : null)},
        {title: 'When', numeric: true, cell: ({commit}) => <Ago time={commit.created_at}/>},
      ]}/>
    </Section>
  );
}

function MetricChart({commits, series}: {commits: Commit[]; series: [Series, ...Series[]]}): JSX.Element {
  const [first] = series;
  const marks = series.flatMap(({regressions}, line) =>
    regressions.map((index): Mark => ({kind: 'worse', line, index})));
  return (
    <Chart {...overCommits(commits)} title={metricName(first.metric)} marks={marks}
      note={metricNote(first) + (marks.length > 0 ? '; ▼ regression' : '')}
      lines={series.map((each) => ({label: groupName(each), values: each.values}))}
      format={(value) => metricValue(first, value)} most={first.metric === 'pass_rate' ? 1 : undefined}
      linkOf={(index) => comparisonAt(commits[index])}/>
  );
}

export function HistoryCharts({repo, commits, series}: {repo: string} & BenchmarkHistory): JSX.Element {
  if (series.length === 0) return <Empty title="No results here">Choose another branch, suite or model.</Empty>;
  return (
    <>
      <div class="columns">
        {byMetric(series).map(([metric, own]) => <MetricChart key={metric} commits={commits} series={own}/>)}
      </div>
      <Regressions repo={repo} commits={commits} series={series}/>
    </>
  );
}
