import type {JSX} from 'preact';
import type {Failure, Triage} from '../api/history';
import {groupBy} from '../lib/collections';
import {jobPath, runPath} from '../lib/links';
import {CommitLink, Section} from '../ui/parts';
import {Shape, StateCounts} from '../ui/state';
import {Evidence, FAILURE_CLASSES, Findings, Incidents} from '../ui/triage';

const VERDICTS = {
  mergeable: {title: 'Mergeable', tone: 'good', state: 'success'},
  pending: {title: 'Pending', tone: 'info', state: 'in_progress'},
  blocked: {title: 'Blocked', tone: 'bad', state: 'failure'},
} as const;

function FailureItem({failure}: {failure: Failure}): JSX.Element {
  const {job_id: job, run_id: run, name, findings, blocks} = failure;
  return (
    <li>
      <div class="spaced">
        <a href={job === null ? runPath(run) : jobPath(job)}><b>{name}</b></a>
        <span class="muted"><Evidence failure={failure}/></span>
        <span class="muted end">{blocks ? 'blocks' : 'does not block'}</span>
      </div>
      {job !== null && <Findings job={job} findings={findings}/>}
    </li>
  );
}

export function Verdict({repo, triage}: {repo: string; triage: Triage}): JSX.Element {
  const {title, tone, state} = VERDICTS[triage.verdict];
  return (
    <>
      <section class={`notice verdict ${tone}`} aria-label="Verdict">
        <div class="spaced">
          <h2><Shape state={state}/>{title}</h2><span>{triage.summary}</span>
          <span class="end"><StateCounts counts={triage.counts}/></span>
        </div>
        {triage.merge_base &&
          <div class="muted">Compared with <CommitLink repo={repo} sha={triage.merge_base}/> on {triage.base}.</div>}
        {triage.obstacles.length > 0 && (
          <ul>{triage.obstacles.map(({text, blocks}) => <li key={text}>{blocks && <b>Blocks: </b>}{text}</li>)}</ul>
        )}
      </section>
      <Incidents incidents={triage.incidents}/>
      {[...groupBy(triage.failures, (failure) => failure.class)].map(([kind, failures]) => (
        <Section key={kind} title={`${FAILURE_CLASSES[kind].name} (${failures.length})`}
          aside={<span class="muted">{FAILURE_CLASSES[kind].meaning}</span>}>
          <ul class="card failures">
            {failures.map((failure) => <FailureItem key={`${failure.run_id} ${failure.job_id}`} failure={failure}/>)}
          </ul>
        </Section>
      ))}
    </>
  );
}
