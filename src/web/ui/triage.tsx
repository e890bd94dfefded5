// How failures' classes, their evidence and incidents look, wherever they are shown.
import type {JSX} from 'preact';
import type {Failure, FailureClass, Incident} from '../api/history';
import type {Finding} from '../api/runs';
import {jobPath} from '../lib/links';
import {plainText} from '../log/ansi';
import {Notice, type Tone} from './feedback';
import {Ago, Badge, OutsideLink} from './parts';

export const FAILURE_CLASSES: Record<FailureClass, {name: string; letter: string; tone: Tone; meaning: string}> = {
  new: {name: 'new', letter: 'N', tone: 'bad', meaning: 'Nothing on the base branch explains it.'},
  infra: {name: 'infra', letter: 'I', tone: 'info', meaning: 'It could not start, lost its runner or was cancelled.'},
  flaky: {name: 'flaky', letter: 'F', tone: 'warn', meaning: 'It has failed so on code where it also passed.'},
  broken_trunk: {name: 'broken trunk', letter: 'B', tone: 'warn', meaning: 'It fails in the same way on the base.'},
  unstable: {name: 'unstable', letter: 'U', tone: 'plain', meaning: 'It is marked as unstable, and never blocks.'},
};

export function ClassBadge({kind}: {kind: FailureClass}): JSX.Element {
  const {name, tone, meaning} = FAILURE_CLASSES[kind];
  return <Badge tone={tone} title={meaning}>{name}</Badge>;
}

export function Evidence({failure}: {failure: Failure}): JSX.Element {
  return (
    <span class="evidence">
      {failure.evidence.map(({text, job_id: job}, index) => (
        <span key={index}>{text} {job !== null && <a href={jobPath(job)}>See job {job}.</a>} </span>
      ))}
    </span>
  );
}

export const isTelling = (finding: Finding): boolean => !finding.generic && !finding.minor;

/** Those that name a test or an error; or all, if none does. */
export const tellingOf = (findings: Finding[]): Finding[] =>
  (findings.some(isTelling) ? findings.filter(isTelling) : findings);

const MOST_FINDINGS = 3;

/** Links to the lines that say most about a failure. */
export function Findings({job, findings}: {job: number; findings: Finding[]}): JSX.Element {
  const telling = tellingOf(findings);
  return (
    <ul class="findings">
      {telling.slice(0, MOST_FINDINGS).map((finding, index) => (
        <li key={index}>
          <a href={jobPath(job, finding.line)}>
            <span class="muted">L{finding.line + 1}</span>
            <span>{plainText(finding.text).replace(/^##\[error\]/, '') || finding.signature}</span>
          </a>
        </li>
      ))}
      {telling.length > MOST_FINDINGS && <li class="muted">and {telling.length - MOST_FINDINGS} more</li>}
    </ul>
  );
}

export function Incidents({incidents}: {incidents: Incident[]}): JSX.Element {
  return (
    <>
      {incidents.map((incident) => (
        <Notice key={incident.id} tone={incident.blocking ? 'bad' : 'warn'}>
          <strong>{incident.blocking ? 'Incident, which blocks merges' : 'Incident'}: </strong>
          <OutsideLink url={incident.url}>{incident.title}</OutsideLink>{' '}
          <span class="muted">opened by {incident.opened_by} <Ago time={incident.opened_at}/></span>
        </Notice>
      ))}
    </>
  );
}
