// What a job left besides its log.
import type {JSX} from 'preact';
import type {Annotation, Job, Tests} from '../api/runs';
import {duration} from '../lib/format';
import {jobPath} from '../lib/links';
import {plainText} from '../log/ansi';
import {Empty} from '../ui/feedback';
import {Markdown} from '../ui/markdown';
import {Badge} from '../ui/parts';
import {StateCounts, StateIcon} from '../ui/state';
import {numbers, Table} from '../ui/table';

export function Summary({text}: {text: string}): JSX.Element {
  if (text.trim()) return <Markdown text={text}/>;
  return <Empty title="No summary">A step can write Markdown to <code>$GITHUB_STEP_SUMMARY</code>.</Empty>;
}

const LEVELS = {failure: ['bad', 'error'], warning: ['warn', 'warning'], notice: ['info', 'notice']} as const;

export function Annotations({job, annotations}: {job: Job; annotations: Annotation[]}): JSX.Element {
  if (annotations.length === 0) {
    return <Empty title="No annotations">A step can print <code>::warning file=a.cc,line=1::TEXT</code>.</Empty>;
  }
  const stepLink = (annotation: Annotation): JSX.Element | undefined => {
    const step = job.steps.find(({number}) => number === annotation.step);
    return step && <a class="clipped" href={jobPath(job.id, step.first_line)}>{step.name}</a>;
  };
  return (
    <Table label="Annotations" rows={annotations} columns={[
      {title: 'Level', cell: ({annotation_level: level}) => <Badge tone={LEVELS[level][0]}>{LEVELS[level][1]}</Badge>},
      {title: 'Message', main: true, cell: ({title, message, path, start_line: line}) => (
        <>
          {title && <b>{title} </b>}{path && <code>{path}{line !== null && `:${line}`}</code>}
          <div class="verbatim">{message.split('\n').map(plainText).join('\n')}</div>
        </>
      )},
      {title: 'Step', minor: true, cell: stepLink},
    ]}/>
  );
}

type Case = Tests['cases'][number];
const OUTCOMES = {passed: 'success', failed: 'failure', skipped: 'skipped'} as const;

export function TestResults({tests: {passed, failed, skipped, cases}}: {tests: Tests}): JSX.Element {
  if (passed + failed + skipped === 0) {
    return (
      <Empty title="No test results">
        Have a step write JUnit XML in the workspace, as <code>pytest --junitxml=report.xml</code> does.
      </Empty>
    );
  }
  return (
    <>
      <div class="toolbar">
        <StateCounts counts={{success: passed, failure: failed, skipped}}/>
        <span class="muted end">Failures, and then the slowest</span>
      </div>
      <Table label="Tests" rows={cases} limit={250} columns={[
        {title: 'Test', main: true, sortBy: (test) => test.name, cell: ({name, outcome, message}) => (
          <>
            <span class="named"><StateIcon state={OUTCOMES[outcome]}/><span>{name}</span></span>
            {message && <pre>{message}</pre>}
          </>
        )},
        numbers('Took', (test: Case) => test.duration_ms, duration),
      ]}/>
    </>
  );
}
