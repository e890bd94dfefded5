import type {JSX} from 'preact';
import {apiUrl} from '../api/client';
import type {Artifact, Job} from '../api/runs';
import {matcher} from '../lib/collections';
import {bytes, day} from '../lib/format';
import {useParam} from '../lib/router';
import {ParamText} from '../ui/controls';
import {Empty} from '../ui/feedback';
import {JobLink} from '../ui/parts';
import {numbers, Table} from '../ui/table';

export function Artifacts({artifacts, jobs}: {artifacts: Artifact[]; jobs: Job[]}): JSX.Element {
  const matches = matcher(useParam('q'));
  if (artifacts.length === 0) {
    return <Empty title="No artifacts">A job keeps files here with <code>actions/upload-artifact</code>.</Empty>;
  }
  const maker = (artifact: Artifact): JSX.Element | undefined => {
    const job = jobs.find(({id}) => id === artifact.job_id);
    return job && <JobLink job={job}/>;
  };
  return (
    <>
      <div class="toolbar"><ParamText name="q" label="Filter artifacts" search/></div>
      <Table label="Artifacts" rows={artifacts.filter(({name}) => matches(name))} keyOf={({id}) => id} columns={[
        {title: 'Artifact', main: true, sortBy: ({name}) => name,
          cell: ({id, name}) => <a href={apiUrl(`/artifacts/${id}/zip`)} download>{name}</a>},
        {title: 'From', minor: true, cell: maker},
        numbers('Size', (artifact: Artifact) => artifact.size_in_bytes, bytes),
        {title: 'Kept until', numeric: true, minor: true, cell: (artifact) => day(artifact.expires_at)},
      ]}/>
    </>
  );
}
