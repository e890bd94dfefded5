// The head of a job's view: where it belongs, how it stands, and its other attempts.
import type {JSX} from 'preact';
import {post} from '../api/client';
import {allOf, useResource} from '../api/resource';
import type {Job, Run} from '../api/runs';
import {useMaySubmit} from '../api/session';
import {duration} from '../lib/format';
import {jobPath, runPath} from '../lib/links';
import {navigate} from '../lib/router';
import {queuedMs, ranMs, stateOf} from '../lib/states';
import {CancelButton, Origin} from '../run/view';
import {runTitle} from '../runs/table';
import {trendPath} from '../trends/job';
import {ActionButton} from '../ui/controls';
import {Ago, Estimate, Heading, Stat} from '../ui/parts';
import {StateIcon, StateLabel} from '../ui/state';

async function rerun(job: Job, debug: boolean): Promise<void> {
  await post(`${jobPath(job.id)}/rerun${debug ? '?debug=true' : ''}`);
  const attempts = JSON.parse(await allOf('jobs')(`${jobPath(job.id)}/attempts`, {})) as Job[];
  navigate(jobPath(attempts.at(-1)?.id ?? job.id));
}

function Actions({job}: {job: Job}): JSX.Element {
  if (job.status !== 'completed') return <CancelButton path={jobPath(job.id)}/>;
  return (
    <>
      <ActionButton work={() => rerun(job, false)}>Rerun</ActionButton>
      <ActionButton work={() => rerun(job, true)}>Rerun with debugging</ActionButton>
    </>
  );
}

export function JobFacts({job, run, now}: {job: Job; run: Run; now: number}): JSX.Element {
  const attempts = useResource<Job[]>(`${jobPath(job.id)}/attempts`, {load: allOf('jobs')}).data ?? [];
  const mayAct = useMaySubmit() && !run.imported && (attempts.at(-1) ?? job).id === job.id;
  return (
    <>
      <Heading title={job.name} before={<StateLabel state={stateOf(job)}/>}>{mayAct && <Actions job={job}/>}</Heading>
      <div class="summary">
        <div class="facts">
          <a href={runPath(run.id)}>#{run.id} {runTitle(run)}</a>
          <Origin run={run}/>
          {job.started_at && <Ago time={job.started_at}/>}
          {run.repo && <a href={trendPath(run.repo, job.identity)}>History</a>}
          {job.waited_for !== null && <a href={jobPath(job.waited_for)}>The job it waited for</a>}
        </div>
        <dl class="stats">
          {attempts.length > 1 && (
            <Stat label="Attempts">
              <nav class="attempts" aria-label="Attempts">
                {attempts.map((attempt, index) => (
                  <a key={attempt.id} href={jobPath(attempt.id)} aria-current={attempt.id === job.id && 'page'}>
                    <StateIcon state={stateOf(attempt)}/>{index + 1}
                  </a>
                ))}
              </nav>
            </Stat>
          )}
          <Stat label={job.runner_name ? 'Runner' : 'Asks for'}>
            {job.runner_name ?? (job.labels.join(', ') || 'not known yet')}
            {job.gpus.length > 0 && `, GPU ${job.gpus.join(', ')}`}
          </Stat>
          <Stat label="Queued">{duration(queuedMs(job, now))}</Stat>
          <Stat label="Ran">{duration(ranMs(job, now))}</Stat>
          {job.status !== 'completed' && job.estimated_completed_at &&
            <Stat label="Ends"><Estimate time={job.estimated_completed_at} now={now}/></Stat>}
        </dl>
      </div>
    </>
  );
}
