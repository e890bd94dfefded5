import type {JSX} from 'preact';
import {allOf, asText, type Resource, useResource} from '../api/resource';
import type {Annotation, Finding, Job, Outline, Run, Tests} from '../api/runs';
import {useFailures} from '../api/triage';
import {useNow} from '../lib/hooks';
import {jobPath, runPath} from '../lib/links';
import {useChoice} from '../lib/router';
import {isFailure} from '../lib/states';
import {FOLLOW_MS, useOutline} from '../log/source';
import {Log} from '../log/view';
import {useCurrentRepo} from '../shell/current_repo';
import {Tabs} from '../ui/controls';
import {Empty, Loaded, Notice} from '../ui/feedback';
import {ClassBadge, Evidence, FAILURE_CLASSES, Findings, isTelling} from '../ui/triage';
import {JobFacts} from './facts';
import {Annotations, Summary, TestResults} from './reports';
import {Steps} from './steps';

/** The first finding that names something, or else the first error of the step that failed, or else its end. */
function failureLine(job: Job, findings: Finding[], outline: Outline): number {
  const step = job.steps.find(({conclusion}) => isFailure(conclusion));
  const from = step?.first_line ?? 0, to = step?.end_line ?? outline.lines;
  return findings.find(isTelling)?.line ?? outline.errors.find((line) => line >= from && line < to) ??
    Math.max(0, to - 1);
}

function LogPart({job, findings, now}: {job: Job; findings: Resource<Finding[]>; now: number}): JSX.Element {
  const resource = useOutline(job);
  const diagnosed = findings.data !== undefined || findings.error !== undefined;
  return (
    <Loaded resource={resource}>
      {(outline) => (
        <Log job={job} outline={outline} now={now}
          failure={diagnosed ? failureLine(job, findings.data ?? [], outline) : null}/>
      )}
    </Loaded>
  );
}

function NoLog({job, run}: {job: Job; run: Run}): JSX.Element {
  if (run.imported) return <Empty title="No log">This job ran on GitHub, and only its times were imported.</Empty>;
  if (job.status === 'completed') return <Empty title="No log">This job printed nothing.</Empty>;
  return <Empty title="No log yet">It shows here as soon as the job starts.</Empty>;
}

function Diagnosis({job, run, findings}: {job: Job; run: Run; findings: Finding[]}): JSX.Element | null {
  const failure = useFailures(job.conclusion === 'success' ? undefined : run).find(({job_id: id}) => id === job.id);
  if (!failure && findings.length === 0 && !job.reason) return null;
  const plainTone = isFailure(job.conclusion) ? 'bad' : 'plain';
  return (
    <Notice tone={failure ? FAILURE_CLASSES[failure.class].tone : plainTone}>
      {job.reason && <div>{job.reason}</div>}
      {failure && <div><ClassBadge kind={failure.class}/> <Evidence failure={failure}/></div>}
      {findings.length > 0 && <Findings job={job.id} findings={findings}/>}
    </Notice>
  );
}

function JobParts({job, run}: {job: Job; run: Run}): JSX.Element {
  const tab = useChoice('tab', ['log', 'summary', 'annotations', 'tests']);
  const ended = job.status === 'completed';
  const now = useNow(ended ? null : 1000);
  const report = (name: string, exists = ended): string | null => (exists ? `${jobPath(job.id)}/${name}` : null);
  const final = true;
  const findings = useResource<Finding[]>(
    report('findings', isFailure(job.conclusion) && !run.imported), {load: allOf('findings'), final});
  const summary = useResource<string>(report('summary'), {load: asText, final});
  const annotations = useResource<Annotation[]>(report('annotations'), {load: allOf('annotations'), final});
  const tests = useResource<Tests>(report('tests'), {final});

  const part = (): JSX.Element => {
    if (tab === 'log') {
      return job.log_lines > 0 ? <LogPart job={job} findings={findings} now={now}/> : <NoLog job={job} run={run}/>;
    }
    if (!ended) return <Empty title="Not yet">This shows once the job has ended.</Empty>;
    if (tab === 'summary') return <Loaded resource={summary}>{(text) => <Summary text={text}/>}</Loaded>;
    if (tab === 'tests') return <Loaded resource={tests}>{(data) => <TestResults tests={data}/>}</Loaded>;
    return <Loaded resource={annotations}>{(data) => <Annotations job={job} annotations={data}/>}</Loaded>;
  };

  return (
    <>
      <JobFacts job={job} run={run} now={now}/>
      <Diagnosis job={job} run={run} findings={findings.data ?? []}/>
      <div class={tab === 'log' ? 'job fills' : 'job'}>
        {job.steps.length > 0 && <Steps job={job} now={now}/>}
        <div class="job-part">
          <Tabs current={tab} tabs={[
            ['log', 'Log'],
            ['summary', 'Summary', summary.data?.trim() ? 1 : 0],
            ['annotations', 'Annotations', annotations.data?.length],
            ['tests', 'Tests', tests.data && tests.data.passed + tests.data.failed + tests.data.skipped],
          ]}/>
          {part()}
        </div>
      </div>
    </>
  );
}

export function JobView({id}: {id: number}): JSX.Element {
  const job = useResource<Job>(jobPath(id), {everyMs: ({status}) => (status === 'completed' ? null : FOLLOW_MS)});
  const run = useResource<Run>(job.data ? runPath(job.data.run_id) : null);
  useCurrentRepo(run.data?.repo);
  return (
    <Loaded resource={job}>
      {(jobData) => <Loaded resource={run}>{(runData) => <JobParts job={jobData} run={runData}/>}</Loaded>}
    </Loaded>
  );
}
