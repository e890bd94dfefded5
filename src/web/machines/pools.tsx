// How busy each pool has been, and how long its jobs waited.
import type {JSX} from 'preact';
import type {Pool, Pools} from '../api/history';
import {useResource} from '../api/resource';
import {useSession} from '../api/session';
import {duration, DURATION_STEPS, moment, NONE, percent, roundDuration, tickFormat} from '../lib/format';
import {here, useChoice, useParam, withQuery} from '../lib/router';
import {Chart} from '../ui/chart';
import {ParamSelect} from '../ui/controls';
import {Empty, Loaded} from '../ui/feedback';
import {Meter, Section} from '../ui/parts';
import {numbers, Table} from '../ui/table';

const MOST_CHARTED = 4;

const nameOf = (pool: Pool): string => pool.labels.join(', ') || '(no labels)';

function Charts({from, bucket_ms: bucketMs, pools}: Pools): JSX.Element {
  const timeAt = (index: number): number => Date.parse(from) + index * bucketMs;
  const label = tickFormat((pools[0]?.busy_slots.length ?? 0) * bucketMs);
  const shared = {
    fromZero: true,
    tick: (index: number) => label(timeAt(index)),
    describe: (index: number) => `${roundDuration(bucketMs)} from ${moment(timeAt(index))}`,
  };
  return (
    <div class="columns">
      <Chart {...shared} title="Queue time" note="median" format={roundDuration} steps={DURATION_STEPS}
        lines={pools.map((pool) => ({label: nameOf(pool), values: pool.queued_ms}))}/>
      <Chart {...shared} title="Busy slots" note="mean" format={(slots) => String(Number(slots.toPrecision(3)))}
        lines={pools.map((pool) => ({label: nameOf(pool), values: pool.busy_slots}))}/>
    </div>
  );
}

function PoolsBody({data}: {data: Pools}): JSX.Element {
  const chosen = useParam('pool');
  if (data.pools.length === 0) return <Empty title="No job ran in that time">Choose more days.</Empty>;
  const pools = [...data.pools].sort((a, b) => b.busy_ms - a.busy_ms);
  const picked = pools.filter((pool) => nameOf(pool) === chosen);
  const link = (pool: Pool): JSX.Element => (
    <a href={here({pool: !picked.includes(pool) && nameOf(pool)})} aria-current={picked.includes(pool)}
      title="Chart just this pool, or all again">{nameOf(pool)}</a>
  );
  return (
    <>
      <Charts {...data} pools={picked.length > 0 ? picked : pools.slice(0, MOST_CHARTED)}/>
      <Table label="Pools" rows={pools} keyOf={nameOf} limit={15} columns={[
        {title: 'Pool', main: true, sortBy: nameOf, cell: link},
        numbers('Jobs', (pool: Pool) => pool.jobs, (jobs) => jobs?.toLocaleString('en'), true),
        numbers('Job time', (pool: Pool) => pool.busy_ms, duration, true),
        numbers('Queued', (pool: Pool) => pool.median_queued_ms, duration),
        numbers('90th percentile', (pool: Pool) => pool.p90_queued_ms, duration, true),
        numbers('Slots now', (pool: Pool) => pool.slots, String, true),
        numbers('Use', (pool: Pool) => pool.use,
          (use) => (use === null ? NONE : <Meter share={use}>{percent(use)}</Meter>)),
      ]}/>
    </>
  );
}

export function PoolsSection(): JSX.Element {
  const {repositories} = useSession();
  const days = useChoice('days', [7, 1, 30, 90]), repo = useParam('repo');
  const resource = useResource<Pools>(withQuery('/pools', {days, repo}), {keep: true});
  const controls = (
    <div class="toolbar end">
      {repositories.length > 1 &&
        <ParamSelect name="repo" label="Repository" value={repo} options={[['', 'all'], ...repositories]}/>}
      <ParamSelect name="days" label="Days" value={days} options={['1', '7', '30', '90']}/>
    </div>
  );
  return (
    <Section title="Pools" aside={controls}>
      <Loaded resource={resource}>{(data) => <PoolsBody data={data}/>}</Loaded>
    </Section>
  );
}
