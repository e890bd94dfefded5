// Starting one of a repository's own workflows, with its inputs.
import type {JSX} from 'preact';
import {post} from '../api/client';
import {allOf, useResource} from '../api/resource';
import type {Run} from '../api/runs';
import {useSession} from '../api/session';
import type {Workflow} from '../api/workflows';
import {useSettled} from '../lib/hooks';
import {repoPath, runPath} from '../lib/links';
import {navigate, useParam} from '../lib/router';
import {currentRepo} from '../shell/current_repo';
import {ActionError, ParamSelect, ParamText, useAction} from '../ui/controls';
import {Empty, Loaded, Notice} from '../ui/feedback';
import {InputFields, inputValues} from './inputs';

/** Looking a ref up may call the repository's remote, so half a name should not. */
const REF_PAUSE_MS = 400;

const fileOf = (workflow: Workflow): string => workflow.path.slice(workflow.path.lastIndexOf('/') + 1);

function Form({repo, gitRef, workflows}: {repo: string; gitRef: string; workflows: Workflow[]}): JSX.Element {
  const action = useAction();
  const wanted = useParam('workflow');
  const startable = workflows.filter((each) => each.dispatchable);
  const workflow = startable.find((each) => fileOf(each) === wanted) ?? startable[0];
  const problems = workflows.filter((each) => each.problem)
    .map((each) => <Notice key={each.path} tone="warn"><b>{fileOf(each)}</b> cannot be read: {each.problem}</Notice>);
  if (!workflow) {
    return (
      <>
        {problems}
        <Empty title="No workflow here can be dispatched">
          Add <code>workflow_dispatch</code> under <code>on</code>, or <a href="/submit">submit its text</a>.
        </Empty>
      </>
    );
  }
  const dispatch = (form: HTMLFormElement): void => action.start(async () => {
    const body = JSON.stringify({ref: gitRef, inputs: Object.fromEntries(inputValues(form, workflow.inputs))});
    const path = repoPath(repo, `/workflows/${encodeURIComponent(fileOf(workflow))}/dispatches`);
    navigate(runPath((await post<Run>(path, body, {'Content-Type': 'application/json'})).id));
  });
  return (
    <>
      {problems}
      <form class="card stack dispatch" onSubmit={(sent) => {
        sent.preventDefault();
        dispatch(sent.currentTarget);
      }}>
        <ParamSelect name="workflow" label="Workflow" value={fileOf(workflow)}
          options={startable.map((each) => [fileOf(each), `${each.name} (${fileOf(each)})`])}/>
        <InputFields key={workflow.path} inputs={workflow.inputs}/>
        <div class="actions">
          <button type="submit" class="primary" aria-disabled={action.busy}>Dispatch</button>
          <ActionError action={action}/>
        </div>
      </form>
    </>
  );
}

export function Dispatch(): JSX.Element {
  const {repositories} = useSession();
  const repo = useParam('repo') || currentRepo.value || repositories[0];
  const typedRef = useParam('ref'), ref = useSettled(typedRef, REF_PAUSE_MS);
  const workflows = useResource<Workflow[]>(
    repo ? repoPath(repo, '/workflows', {ref}) : null, {load: allOf('workflows'), final: true, keep: true});
  if (!repo) return <Empty title="No repositories">Register one with <code>weft repo add OWNER/NAME URL</code>.</Empty>;
  return (
    <>
      <div class="toolbar">
        <ParamSelect name="repo" label="Repository" value={repo} options={repositories}
          resets={{workflow: '', ref: ''}}/>
        <ParamText name="ref" label="Ref" placeholder="the default branch"/>
      </div>
      <Loaded resource={workflows}>{(all) => <Form repo={repo} gitRef={typedRef} workflows={all}/>}</Loaded>
    </>
  );
}
