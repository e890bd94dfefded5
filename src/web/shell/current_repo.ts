import {useEffect} from 'preact/hooks';
import {Store} from '../lib/store';

/** The repository last looked at, which the header's links lead into. */
export const currentRepo = new Store('');

export function useCurrentRepo(repo: string | null | undefined): void {
  useEffect(() => {
    if (repo) currentRepo.set(repo);
  }, [repo]);
}
