// Every job of a branch: how long it takes, how often it passes, and which commits slowed jobs down.
import type {JSX} from 'preact';
import type {Trend} from '../api/history';
import {useResource} from '../api/resource';
import {NoHistory} from '../grid/view';
import {groupBy, largest, matcher, sum} from '../lib/collections';
import {change, duration, percent, plural} from '../lib/format';
import {repoPath} from '../lib/links';
import {type Query, useParam} from '../lib/router';
import {ParamText} from '../ui/controls';
import {Empty, Loaded} from '../ui/feedback';
import {Badge, CommitLink, Heading, Meter, Section} from '../ui/parts';
import {numbers, Table} from '../ui/table';
import {trendPath} from './job';
import {SpanControls, useSpan} from './span';

interface Props {
  repo: string;
  jobs: Trend[];
  span: Query;
}

const POOR_PASS_RATE = 0.9;

const addedMs = ({slowdown}: Trend): number => (slowdown ? slowdown.after_ms - slowdown.before_ms : 0);
const slowerBy = ({slowdown}: Trend): number | null => slowdown && slowdown.after_ms / slowdown.before_ms - 1;

/** One commit tends to slow many legs, so this lists commits. */
function Slowdowns({repo, jobs, span}: Props): JSX.Element | null {
  const commits = [...groupBy(jobs.filter((job) => job.slowdown), (job) => job.slowdown?.sha ?? '')]
    .map(([sha, slowed]) => {
      const worst = slowed.reduce((a, b) => (addedMs(b) > addedMs(a) ? b : a));
      return {sha, worst, count: slowed.length, added: sum(slowed.map(addedMs))};
    })
    .sort((a, b) => b.added - a.added);
  if (commits.length === 0) return null;
  return (
    <Section title="Commits that slowed jobs down">
      <Table label="Slowdowns" rows={commits} keyOf={({sha}) => sha} limit={5} columns={[
        {title: 'Commit', main: true, cell: ({sha, worst, count}) => (
          <>
            <CommitLink repo={repo} sha={sha}/> <b>{worst.slowdown?.title}</b>
            <div class="under">
              <a href={trendPath(repo, worst.identity, span)}>{worst.name}</a>
              <span>{change(slowerBy(worst))}{count > 1 && `, and ${plural(count - 1, 'other job')}`}</span>
            </div>
          </>
        )},
        {title: 'Job time added', numeric: true, cell: ({added}) => duration(added)},
      ]}/>
    </Section>
  );
}

function Jobs({repo, jobs, span}: Props): JSX.Element {
  const longest = largest(jobs.map((job) => job.median_ms ?? 0));
  const manyWorkflows = jobs.some((job) => job.workflow !== jobs[0]?.workflow);
  return (
    <Section title="Jobs">
      <Table label="Jobs" rows={jobs} keyOf={(job) => job.identity} columns={[
        {title: 'Job', main: true, sortBy: (job) => job.name, cell: (job) => (
          <>
            {manyWorkflows && <span class="muted">{job.workflow} / </span>}
            <a href={trendPath(repo, job.identity, span)}>{job.name}</a>
          </>
        )},
        numbers('Slower', slowerBy, (ratio) => ratio !== null && <Badge tone="warn">{change(ratio)}</Badge>),
        numbers('Attempts', (job: Trend) => job.attempts, String, true),
        numbers('Passed', (job: Trend) => job.pass_rate,
          (rate) => (rate !== null && rate < POOR_PASS_RATE ? <b class="bad-text">{percent(rate)}</b> : percent(rate))),
        numbers('Queued', (job: Trend) => job.median_queued_ms, duration, true),
        numbers('Latest', (job: Trend) => job.latest_ms, duration, true),
        numbers('Median', (job: Trend) => job.median_ms,
          (ms) => <Meter share={(ms ?? 0) / longest}>{duration(ms)}</Meter>),
      ]}/>
    </Section>
  );
}

export function TrendsView({repo}: {repo: string}): JSX.Element {
  const span = useSpan();
  const matches = matcher(useParam('q'));
  const resource = useResource<{jobs: Trend[]}>(repoPath(repo, '/trends', span), {keep: true});
  const body = ({jobs: all}: {jobs: Trend[]}): JSX.Element => {
    const props = {repo, span, jobs: all.filter((job) => matches(`${job.workflow} ${job.name}`))};
    if (all.length === 0) return <NoHistory repo={repo}/>;
    if (props.jobs.length === 0) return <Empty title="No job fits">Try fewer words.</Empty>;
    return <><Slowdowns {...props}/><Jobs {...props}/></>;
  };
  return (
    <>
      <Heading title="Trends"/>
      <div class="toolbar"><SpanControls repo={repo}/><ParamText name="q" label="Filter jobs" search/></div>
      <Loaded resource={resource}>{body}</Loaded>
    </>
  );
}
