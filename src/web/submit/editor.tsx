// Submitting a workflow's text, which is checked and expanded as it is typed.
import type {JSX} from 'preact';
import {useEffect, useRef, useState} from 'preact/hooks';
import {activity} from '../api/activity';
import {asApiError, post} from '../api/client';
import type {Resource} from '../api/resource';
import type {Run} from '../api/runs';
import {useSession} from '../api/session';
import type {Diagnostic, Plan} from '../api/workflows';
import {useSettled} from '../lib/hooks';
import {runPath} from '../lib/links';
import {navigate, setParams, useChoice, useParam, withQuery} from '../lib/router';
import {Store, useStore} from '../lib/store';
import {ActionError, ParamSelect, ParamText, useAction} from '../ui/controls';
import {Empty, Loaded} from '../ui/feedback';
import {InputFields, inputValues} from './inputs';
import {Diagnostics, Legs} from './preview';

const EVENTS = ['push', 'pull_request', 'workflow_dispatch', 'workflow_call', 'schedule'] as const;

const EXAMPLE = `on: push
jobs:
  test:
    runs-on: linux
    strategy:
      matrix:
        python: ["3.11", "3.12"]
        compiler: [gcc, clang]
    steps:
      - run: echo \${{ matrix.python }} \${{ matrix.compiler }}
`;

/** It outlasts the view, so that one can look at the run and come back to edit. */
const draft = new Store('');

function usePlan(text: string, path: string): Resource<Plan> {
  const [plan, setPlan] = useState<Resource<Plan>>({});
  const [tries, setTries] = useState(0);
  useEffect(() => (plan.error?.passes ? activity.subscribe(() => setTries((n) => n + 1)) : undefined), [plan]);
  useEffect(() => {
    if (!text.trim()) return;
    let current = true;
    void post<Plan>(withQuery('/plan', {path}), text)
      .then((data) => ({data}), (error) => ({error: asApiError(error)}))
      .then((result) => current && setPlan(result));
    return () => void (current = false);
  }, [text, path, tries]);
  return plan;
}

function moveCaret(editor: HTMLTextAreaElement, {line, column}: Diagnostic): void {
  const lines = editor.value.split('\n');
  const before = [...lines.slice(0, line - 1), [...lines[line - 1] ?? ''].slice(0, column - 1).join('')].join('\n');
  editor.setSelectionRange(before.length, before.length);
  editor.focus();
}

export function Editor(): JSX.Element {
  const {repositories} = useSession();
  const text = useStore(draft);
  const repo = useParam('repo'), ref = useParam('ref'), path = useParam('path') || 'workflow.yml';
  const event = useChoice('event', EVENTS);
  const plan = usePlan(useSettled(text), path);
  const editor = useRef<HTMLTextAreaElement>(null);
  const action = useAction();
  const inputs = event.startsWith('workflow_') ? plan.data?.inputs ?? [] : [];
  const faults = plan.error?.diagnostics ?? [];

  const submit = (form: HTMLFormElement): void => action.start(async () => {
    const given = Object.fromEntries(inputValues(form, inputs).map(([name, value]) => [`input.${name}`, value]));
    navigate(runPath((await post<Run>(withQuery('/runs', {repo, ref: repo && ref, path, event, ...given}), text)).id));
  });
  const open = async (file: File | undefined): Promise<void> => {
    if (!file) return;
    draft.set(await file.text());
    setParams({path: file.name});
  };
  const show = (diagnostic: Diagnostic): void => void (editor.current && moveCaret(editor.current, diagnostic));
  const preview = (): JSX.Element => {
    if (!text.trim()) {
      return (
        <Empty title="Its legs show here">
          Paste a workflow, open a file, or{' '}
          <button type="button" class="link" onClick={() => draft.set(EXAMPLE)}>start from an example</button>.
        </Empty>
      );
    }
    if (faults.length > 0) return <Diagnostics all={faults} onShow={show}/>;
    return (
      <Loaded resource={plan}>
        {({jobs, warnings}) => <><Diagnostics all={warnings} onShow={show}/><Legs jobs={jobs}/></>}
      </Loaded>
    );
  };

  // The toolbar is outside the form, so that Enter in one of its boxes starts no run.
  return (
    <>
      <div class="toolbar">
        <ParamSelect name="repo" label="Repository" value={repo} options={['', ...repositories]}/>
        {repo && <ParamText name="ref" label="Ref" placeholder="the default branch"/>}
        <ParamText name="path" label="File name" placeholder="workflow.yml"/>
        <ParamSelect name="event" label="Event" value={event} options={EVENTS}/>
      </div>
      <div class="columns">
        <form class="stack" onSubmit={(sent) => {
          sent.preventDefault();
          submit(sent.currentTarget);
        }}>
          <textarea ref={editor} aria-label="Workflow" value={text} rows={22} wrap="off" required spellcheck={false}
            autocapitalize="off" onInput={({currentTarget}) => draft.set(currentTarget.value)}/>
          <InputFields inputs={inputs}/>
          <div class="actions">
            <button type="submit" class="primary" disabled={faults.length > 0} aria-disabled={action.busy}>
              Run it
            </button>
            <input type="file" accept=".yml,.yaml" aria-label="Open a workflow file"
              onChange={({currentTarget}) => void open(currentTarget.files?.[0])}/>
            <ActionError action={action}/>
          </div>
        </form>
        <section class="stack" aria-label="Preview">{preview()}</section>
      </div>
    </>
  );
}
