import type {JSX} from 'preact';
import {allOf, useResource} from '../api/resource';
import type {Runner} from '../api/runs';
import {matcher} from '../lib/collections';
import {bytes, NONE} from '../lib/format';
import {useParam} from '../lib/router';
import {ParamText} from '../ui/controls';
import {Empty, Loaded} from '../ui/feedback';
import {Badge, Heading, Meter, Section} from '../ui/parts';
import {numbers, Table} from '../ui/table';
import {PoolsSection} from './pools';

/** A runner that comes or goes changes no run, so the list has to ask. */
const REFRESH_MS = 3000;

function Status({runner: {status, paused}}: {runner: Runner}): JSX.Element {
  if (status === 'offline') return <Badge tone="bad">offline</Badge>;
  return paused ? <Badge tone="warn">paused</Badge> : <Badge tone="good">online</Badge>;
}

function Runners({runners}: {runners: Runner[]}): JSX.Element {
  const matches = matcher(useParam('q'));
  if (runners.length === 0) {
    return <Empty title="No runners">On each machine that is to run jobs, start <code>weft runner</code>.</Empty>;
  }
  const rows = runners.filter(({name, labels, status}) => matches(`${name} ${status} ${labels.join(' ')}`));
  return (
    <Table label="Runners" rows={rows} keyOf={(runner) => runner.name} columns={[
      {title: 'Runner', main: true, sortBy: (runner) => runner.name, cell: ({name, labels, paused, flag}) => (
        <>
          <b>{name}</b> <span class="muted">{labels.join(', ')}</span>
          {paused && <div>It takes no jobs: {paused}.</div>}
          {flag && <div><Badge tone="warn">suspect</Badge> {flag}</div>}
        </>
      )},
      {title: 'Status', sortBy: (runner) => runner.status + runner.paused, cell: (runner) => <Status runner={runner}/>},
      numbers('Cores', (runner: Runner) => runner.cpus, String, true),
      numbers('Memory', (runner: Runner) => runner.memory_bytes, bytes, true),
      numbers('GPUs', (runner: Runner) => runner.gpus.length, (count) => count || NONE, true),
      {title: 'Busy', numeric: true, sortBy: (runner) => runner.busy,
        cell: ({busy, slots}) => <Meter share={busy / slots}>{busy} of {slots}</Meter>},
    ]}/>
  );
}

export function RunnersView(): JSX.Element {
  const runners = useResource<Runner[]>('/runners', {load: allOf('runners'), everyMs: () => REFRESH_MS});
  return (
    <>
      <Heading title="Pools and runners"/>
      <PoolsSection/>
      <Section title="Runners" aside={<span class="end"><ParamText name="q" label="Filter runners" search/></span>}>
        <Loaded resource={runners}>{(data) => <Runners runners={data}/>}</Loaded>
      </Section>
    </>
  );
}
