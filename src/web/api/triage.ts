import {repoPath} from '../lib/links';
import type {Failure, Triage} from './history';
import {useResource} from './resource';
import type {Run} from './runs';
import {useSession} from './session';

/** Looking at a page never makes the daemon call the repository's remote. */
export function triagePath(repo: string, ref: string, base = ''): string {
  return repoPath(repo, `/commits/${encodeURIComponent(ref)}/triage`, {base, fetch: 'false'});
}

/** What triage says of the failures on a run's commit. It is empty for runs that count for no verdict. */
export function useFailures(run: Run | undefined): Failure[] {
  const {local} = useSession();
  const judged = run && !local && !run.ad_hoc && !run.imported &&
    run.counts.failure + run.counts.timed_out + run.counts.cancelled > 0;
  const path = judged && run.repo && run.head_sha ? triagePath(run.repo, run.head_sha) : null;
  return useResource<Triage>(path).data?.failures ?? [];
}
