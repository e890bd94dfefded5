import type {JSX} from 'preact';
import {useMaySubmit} from '../api/session';
import {useChoice} from '../lib/router';
import {Tabs} from '../ui/controls';
import {Empty} from '../ui/feedback';
import {Heading} from '../ui/parts';
import {Dispatch} from './dispatch';
import {Editor} from './editor';

export function SubmitView(): JSX.Element {
  const tab = useChoice('tab', ['text', 'dispatch']);
  return (
    <>
      <Heading title="Start a run"/>
      {useMaySubmit() ? (
        <>
          <Tabs current={tab} tabs={[['text', 'Submit a workflow'], ['dispatch', "Dispatch a repository's own"]]}/>
          {tab === 'text' ? <Editor/> : <Dispatch/>}
        </>
      ) : (
        <Empty title="You may only read">
          To start runs, sign in with a token that has the role <code>submit</code>.
        </Empty>
      )}
    </>
  );
}
