import type {JSX} from 'preact';
import type {Pull} from '../api/history';
import {allOf, useResource} from '../api/resource';
import {matcher} from '../lib/collections';
import {repoPath} from '../lib/links';
import {useParam} from '../lib/router';
import {ParamText} from '../ui/controls';
import {Empty, Loaded, Notice} from '../ui/feedback';
import {Badge, CommitLink, Heading, OutsideLink} from '../ui/parts';
import {Table} from '../ui/table';
import {Judgement, useJudged} from './view';

function PullBadges({pull}: {pull: Pull}): JSX.Element {
  return (
    <>
      {!pull.open && <Badge>closed</Badge>}
      {pull.fork && <Badge>fork</Badge>}
      {pull.hold === 'approval' && <Badge tone="warn">needs approval</Badge>}
      {pull.hold === 'conflict' && <Badge tone="bad">conflict</Badge>}
    </>
  );
}

function PullParts({repo, pull}: {repo: string; pull: Pull}): JSX.Element {
  const judged = useJudged(repo, pull.head_sha);
  return (
    <>
      <Heading title={`#${pull.number} ${pull.title}`}/>
      <div class="facts">
        <span>{pull.author}</span><span>{pull.head_branch} → {pull.base_branch}</span>
        <CommitLink repo={repo} sha={pull.head_sha}/>
        {pull.url && <OutsideLink url={pull.url}>On the forge</OutsideLink>}
        <PullBadges pull={pull}/>
      </div>
      {pull.hold === 'approval' && (
        <Notice tone="warn">
          It comes from a fork, and runs once a maintainer comments <code>@weft approve {pull.head_sha}</code>.
        </Notice>
      )}
      <Judgement repo={repo} judged={judged}/>
    </>
  );
}

export function PullView({repo, number}: {repo: string; number: number}): JSX.Element {
  const resource = useResource<Pull>(repoPath(repo, `/pulls/${number}`));
  return <Loaded resource={resource}>{(pull) => <PullParts repo={repo} pull={pull}/>}</Loaded>;
}

function PullsTable({repo, pulls}: {repo: string; pulls: Pull[]}): JSX.Element {
  const matches = matcher(useParam('q'));
  if (pulls.length === 0) {
    return (
      <Empty title="No open pull requests">
        Weft hears of them from a forge: <code>weft repo add {repo} URL --poll 30 --forge github</code>.
      </Empty>
    );
  }
  const rows = pulls.filter((pull) => matches(`#${pull.number} ${pull.title} ${pull.author} ${pull.head_branch}`));
  return (
    <>
      <div class="toolbar"><ParamText name="q" label="Filter by title, author or branch" search/></div>
      <Table label="Pull requests" rows={rows} keyOf={(pull) => pull.number} columns={[
        {title: 'Pull request', main: true, sortBy: (pull) => pull.number, cell: (pull) => (
          <span class="spaced">
            <a href={repoPath(repo, `/pulls/${pull.number}`)}>#{pull.number} <b>{pull.title}</b></a>
            <PullBadges pull={pull}/>
          </span>
        )},
        {title: 'Author', sortBy: (pull) => pull.author, cell: (pull) => pull.author},
        {title: 'Branch', minor: true, cell: (pull) => <span class="clipped">{pull.head_branch}</span>},
        {title: 'Commit', minor: true, cell: (pull) => <CommitLink repo={repo} sha={pull.head_sha}/>},
      ]}/>
    </>
  );
}

export function PullsView({repo}: {repo: string}): JSX.Element {
  const resource = useResource<Pull[]>(repoPath(repo, '/pulls'), {load: allOf('pulls')});
  return (
    <>
      <Heading title="Pull requests"/>
      <Loaded resource={resource}>{(pulls) => <PullsTable repo={repo} pulls={pulls}/>}</Loaded>
    </>
  );
}
