// Failure classes for the commits on show. Each costs the daemon a triage, so they are asked for sparingly.
import {useEffect, useMemo} from 'preact/hooks';
import {activity} from '../api/activity';
import {get} from '../api/client';
import type {GridCommit, Triage} from '../api/history';
import {triagePath} from '../api/triage';
import {Store, useStore} from '../lib/store';
import type {Classes} from './columns';

const MOST_REQUESTS = 2;
/** A class can change though its commit's jobs do not: the base may fail too, or the job be marked. */
const FRESH_MS = 20_000;

class Classifier {
  readonly classes = new Store<ReadonlyMap<string, Classes>>(new Map());
  private readonly asked = new Map<string, {states: string; at: number}>();
  private queue: GridCommit[] = [];
  private requests = 0;

  constructor(private readonly repo: string) {}

  want(commits: GridCommit[]): void {
    this.queue = commits.filter(({sha, states, imported}) => {
      const asked = this.asked.get(sha);
      return !imported && /[ftc]/.test(states) && (asked?.states !== states || Date.now() - asked.at > FRESH_MS);
    });
    while (this.requests < MOST_REQUESTS && this.queue.length > 0) void this.work();
  }

  private async work(): Promise<void> {
    this.requests++;
    for (let commit = this.queue.shift(); commit; commit = this.queue.shift()) {
      this.asked.set(commit.sha, {states: commit.states, at: Date.now()});
      // Without a verdict, as for a commit that the mirror lacks, its failures just have no class.
      const triage = await get<Triage>(triagePath(this.repo, commit.sha)).catch(() => null);
      if (!triage) continue;
      const classes = new Map(triage.failures.map((failure) => [failure.job_id ?? 0, failure.class]));
      this.classes.set(new Map(this.classes.value).set(commit.sha, classes));
    }
    this.requests--;
  }
}

/** By commit, and then by job. */
export function useClasses(repo: string, commits: GridCommit[]): ReadonlyMap<string, Classes> {
  const classifier = useMemo(() => new Classifier(repo), [repo]);
  useEffect(() => {
    classifier.want(commits);
    const unsubscribe = activity.subscribe(() => classifier.want(commits));
    return () => {
      unsubscribe();
      classifier.want([]);
    };
  }, [classifier, commits]);
  return useStore(classifier.classes);
}
