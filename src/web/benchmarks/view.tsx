import type {JSX} from 'preact';
import type {BenchmarkComparison, BenchmarkHistory, Configuration, Measure} from '../api/benchmarks';
import {allOf, useResource} from '../api/resource';
import {naturalOrder, unique} from '../lib/collections';
import {repoPath} from '../lib/links';
import {address, setParams, useChoice, useParam} from '../lib/router';
import {useStore} from '../lib/store';
import {SpanControls, useSpan} from '../trends/span';
import {ParamSelect, Select, Tabs} from '../ui/controls';
import {Empty, Loaded} from '../ui/feedback';
import {Heading} from '../ui/parts';
import {ComparisonTables} from './comparison';
import {HistoryCharts} from './history';
import {byMetric, metricName} from './metrics';
import {SidesControls} from './sides';

type Facet = keyof Configuration;

/** Each narrows the choices of those after it. */
const FACETS: [Facet, string][] = [
  ['benchmark', 'Benchmark'], ['mode', 'Mode'], ['dtype', 'Dtype'], ['device', 'Device'],
];

/** The configuration nearest to the one wanted that exists, and each facet's choices on the way to it. */
function narrow(all: Configuration[], wanted: (facet: Facet) => string | null):
    {chosen: Configuration; choices: Record<Facet, string[]>} {
  const chosen = {} as Configuration, choices = {} as Record<Facet, string[]>;
  let left = all;
  for (const [facet] of FACETS) {
    choices[facet] = unique(left.map((each) => each[facet])).sort(naturalOrder);
    chosen[facet] = choices[facet].find((value) => value === wanted(facet)) ?? choices[facet][0] ?? '';
    left = left.filter((each) => each[facet] === chosen[facet]);
  }
  return {chosen, choices};
}

function Dashboard({repo, configurations}: {repo: string; configurations: Configuration[]}): JSX.Element {
  const params = useStore(address).searchParams;
  const {chosen, choices} = narrow(configurations, (facet) => params.get(facet));
  const tab = useChoice('tab', ['history', 'compare']), span = useSpan();
  const suite = useParam('suite'), metric = useParam('metric'), model = useParam('model');
  const sides = {head: useParam('head'), base: useParam('base'), base_device: useParam('base_device')};
  const history = useResource<BenchmarkHistory>(
    repoPath(repo, '/benchmarks/history', {...chosen, ...span, model: tab === 'history' && model}), {keep: true});
  // The history needs it too, for the names of the models.
  const comparison = useResource<BenchmarkComparison>(
    repoPath(repo, '/benchmarks/comparison', {...chosen, branch: span.branch, ...tab === 'compare' && sides}),
    {keep: true});

  const inSuite = (measure: Measure): boolean => !suite || measure.suite === suite;
  const wanted = (measure: Measure): boolean => inSuite(measure) && (!metric || measure.metric === metric);
  const measures = [...history.data?.series ?? [], ...comparison.data?.summaries ?? []];
  const suites = unique(measures.map((measure) => measure.suite)).filter(Boolean).sort(naturalOrder);
  const models = unique(comparison.data?.results.filter(inSuite).map((row) => row.model) ?? []).sort(naturalOrder);
  // A link names the whole configuration, so that it shows the same once there are more to choose from.
  const choose = (facet: Facet, value: string): void => setParams({
    ...narrow(configurations, (each) => (each === facet ? value : chosen[each])).chosen,
    ...facet === 'benchmark' && {suite: '', metric: '', model: '', head: '', base: '', base_device: ''},
  });

  return (
    <>
      <div class="toolbar">
        {FACETS.filter(([facet]) => choices[facet].some(Boolean)).map(([facet, label]) => (
          <Select key={facet} label={label} value={chosen[facet]} options={choices[facet]}
            onChange={(value) => choose(facet, value)}/>
        ))}
        <SpanControls repo={repo}/>
      </div>
      <Tabs current={tab} tabs={[['history', 'Over commits'], ['compare', 'Compare']]}/>
      <div class="toolbar">
        {suites.length > 0 &&
          <ParamSelect name="suite" label="Suite" value={suite} options={[['', 'all'], ...suites]}
            resets={{model: ''}}/>}
        {tab === 'history' &&
          <ParamSelect name="model" label="Model" value={model} options={[['', 'all'], ...models]}/>}
        <ParamSelect name="metric" label="Metric" value={metric}
          options={[['', 'all'], ...byMetric(measures).map(([name]) => [name, metricName(name)] as const)]}/>
        {tab === 'compare' && (
          <SidesControls commits={history.data?.commits ?? []}
            otherDevices={choices.device.filter((device) => device !== chosen.device)}/>
        )}
      </div>
      {tab === 'history' ? (
        <Loaded resource={history}>
          {({commits, series}) => <HistoryCharts repo={repo} commits={commits} series={series.filter(wanted)}/>}
        </Loaded>
      ) : (
        <Loaded resource={comparison}>
          {(data) => <ComparisonTables repo={repo} comparison={data} wanted={wanted}/>}
        </Loaded>
      )}
    </>
  );
}

export function BenchmarksView({repo}: {repo: string}): JSX.Element {
  const resource = useResource<Configuration[]>(repoPath(repo, '/benchmarks'), {load: allOf('configurations')});
  return (
    <>
      <Heading title="Benchmarks"/>
      <Loaded resource={resource}>
        {(configurations) => (configurations.length > 0 ? <Dashboard repo={repo} configurations={configurations}/> : (
          <Empty title="No benchmark results">
            Have a job leave PyTorch's or Google Benchmark's JSON files in the folder <code>$WEFT_BENCHMARKS</code>.
          </Empty>
        ))}
      </Loaded>
    </>
  );
}
