// What failed and what waits. Legs of a matrix tend to share a cause, so each is given once, with its jobs.
import type {ComponentChildren, JSX} from 'preact';
import {useState} from 'preact/hooks';
import type {Failure} from '../api/history';
import type {Job} from '../api/runs';
import {groupBy, largest} from '../lib/collections';
import {plural} from '../lib/format';
import {isFailure} from '../lib/states';
import {Estimate, JobLink, Section} from '../ui/parts';
import {ClassBadge, Findings, tellingOf} from '../ui/triage';

const MOST_CAUSES = 8;
const MOST_JOBS = 6;

/** Shows the first `most` items, and the rest on request. */
function Some<T>({items, most, children}: {items: T[]; most: number; children: (item: T) => JSX.Element}): JSX.Element {
  const [all, setAll] = useState(false);
  const hidden = all || items.length <= most + 1 ? 0 : items.length - most;
  return (
    <>
      {items.slice(0, items.length - hidden).map(children)}
      {hidden > 0 &&
        <li><button type="button" class="link" onClick={() => setAll(true)}>and {hidden} more</button></li>}
    </>
  );
}

interface Jobs {
  jobs: Job[];
  shortName: (name: string) => string;
}

function Cause({jobs, shortName, children}: Jobs & {children: ComponentChildren}): JSX.Element {
  return (
    <li>
      <div class="cause">{children}</div>
      <ul class="legs">
        <Some items={jobs} most={MOST_JOBS}>
          {(job) => <li key={job.id} title={job.reason}><JobLink job={job} name={shortName(job.name)}/></li>}
        </Some>
      </ul>
    </li>
  );
}

/** For a job that triage has not read. */
function plainCause(job: Job): string {
  const step = job.steps.find(({conclusion}) => isFailure(conclusion));
  return job.reason || (step ? `The step “${step.name}” failed.` : 'It failed.');
}

export function Failed({jobs, shortName, failures}: Jobs & {failures: Failure[]}): JSX.Element {
  const byJob = new Map(failures.map((failure) => [failure.job_id, failure]));
  const keyOf = (job: Job): string => {
    const failure = byJob.get(job.id);
    return `${failure?.class} ${tellingOf(failure?.findings ?? [])[0]?.signature ?? plainCause(job)}`;
  };
  const blocks = ([job]: Job[]): number => Number(byJob.get(job?.id ?? 0)?.blocks ?? false);
  // The failures that are this commit's own come first.
  const causes = [...groupBy(jobs, keyOf)].sort(([, a], [, b]) => blocks(b) - blocks(a) || b.length - a.length);
  return (
    <Section title="Failures">
      <ul class="card failures">
        <Some items={causes} most={MOST_CAUSES}>
          {([key, own]) => {
            const job = own[0] as Job, failure = byJob.get(job.id);
            return (
              <Cause key={key} jobs={own} shortName={shortName}>
                {failure && <ClassBadge kind={failure.class}/>}
                {failure?.findings.length ?
                  <Findings job={job.id} findings={tellingOf(failure.findings).slice(0, 1)}/> : plainCause(job)}
                <span class="muted end">{plural(own.length, 'job')}</span>
              </Cause>
            );
          }}
        </Some>
      </ul>
    </Section>
  );
}

/** The rest of a reason, such as the place in line, differs from job to job. */
const firstSentence = (text: string): string => text.split(/(?<=\.) /)[0] ?? '';

export function Waiting({jobs, shortName, now}: Jobs & {now: number}): JSX.Element {
  return (
    <Section title="Why jobs wait">
      <ul class="card failures">
        <Some items={[...groupBy(jobs, (job) => firstSentence(job.reason))]} most={MOST_CAUSES}>
          {([reason, own]) => {
            const end = largest(own.map((job) => Date.parse(job.estimated_completed_at ?? '')));
            return (
              <Cause key={reason} jobs={own} shortName={shortName}>
                <b>{own.length === 1 ? own[0]?.reason : reason}</b>
                <span class="muted end">
                  {plural(own.length, 'job')}
                  {end > 0 && <>, done <Estimate time={new Date(end).toISOString()} now={now}/></>}
                </span>
              </Cause>
            );
          }}
        </Some>
      </ul>
    </Section>
  );
}
