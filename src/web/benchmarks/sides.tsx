// The choice of what to compare.
import type {JSX} from 'preact';
import {useState} from 'preact/hooks';
import type {Commit} from '../api/history';
import {shortSha} from '../lib/format';
import {setParams, useParam} from '../lib/router';
import {type Option, ParamSelect, ParamText, Select} from '../ui/controls';

/** No ref has a space in its name. */
const TYPE_ONE = 'type one';

interface RefProps {
  name: string;
  label: string;
  /** What it means to choose none. */
  unset: string;
  commits: Commit[];
}

/** The branch's measured commits, or a box for any other commit or branch. */
function RefChoice({name, label, unset, commits}: RefProps): JSX.Element {
  const [typed, setTyped] = useState(false);
  const value = useParam(name);
  if (typed) return <ParamText name={name} label={label} placeholder="a commit or branch" focused/>;
  const known = [...commits].reverse().map(({sha, title}): Option => [sha, `${shortSha(sha)} ${title}`]);
  return (
    <Select label={label} value={value} options={[['', unset], ...known, [TYPE_ONE, 'another commit or branch…']]}
      onChange={(chosen) => (chosen === TYPE_ONE ? setTyped(true) : setParams({[name]: chosen}))}/>
  );
}

export function SidesControls({commits, otherDevices}: {commits: Commit[]; otherDevices: string[]}): JSX.Element {
  const device = useParam('base_device');
  return (
    <>
      <RefChoice name="head" label="Head" unset="the latest commit" commits={commits}/>
      <RefChoice name="base" label="Base" unset={device ? 'the same commit' : 'the commit before'} commits={commits}/>
      <ParamSelect name="base_device" label="Base device" value={device} options={[['', 'the same'], ...otherDevices]}/>
    </>
  );
}
