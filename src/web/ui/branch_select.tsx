import type {JSX} from 'preact';
import type {Branches} from '../api/history';
import {useResource} from '../api/resource';
import {unique} from '../lib/collections';
import {repoPath} from '../lib/links';
import {type Query, useParam} from '../lib/router';
import {type Option, ParamSelect} from './controls';

/** With `all`, choosing none means every branch, and otherwise the default one. */
export function BranchSelect({repo, all, resets}: {repo: string; all?: boolean; resets?: Query}): JSX.Element {
  const {data} = useResource<Branches>(repoPath(repo, '/branches'));
  const chosen = useParam('branch');
  const names = unique([data?.default_branch ?? '', ...data?.branches.map(({name}) => name) ?? []]).filter(Boolean);
  const options: Option[] = all ? [['', 'all'], ...names] : names;
  const value = chosen || (all ? '' : data?.default_branch ?? '');
  return <ParamSelect name="branch" label="Branch" value={value} options={options} resets={resets}/>;
}
