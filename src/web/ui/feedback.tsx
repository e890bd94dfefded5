// What stands in for content: while it loads, when there is none, and when it cannot be had.
import type {ComponentChildren, JSX} from 'preact';
import type {ApiError} from '../api/client';
import type {Resource} from '../api/resource';

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain';

export function Notice({tone, children}: {tone: Tone; children: ComponentChildren}): JSX.Element {
  return <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>{children}</div>;
}

export function Empty({title, children}: {title: string; children?: ComponentChildren}): JSX.Element {
  return <div class="empty"><strong>{title}</strong>{children && <p>{children}</p>}</div>;
}

const PROBLEMS: Record<number, string> = {0: 'No connection', 403: 'Not allowed', 404: 'Not found', 410: 'Expired'};

export function Problem({error}: {error: ApiError}): JSX.Element {
  return (
    <div role="alert">
      <Empty title={PROBLEMS[error.status] ?? 'That did not work'}>
        <span class="sentence">{error.message}</span>
        {error.passes && ' The page keeps trying.'}
      </Empty>
    </div>
  );
}

export function Loading(): JSX.Element {
  return <p class="loading" role="status">Loading…</p>;
}

export function Loaded<T>({resource, children}: {resource: Resource<T>; children: (data: T) => ComponentChildren}):
    JSX.Element {
  if (resource.data !== undefined) return <>{children(resource.data)}</>;
  return resource.error ? <Problem error={resource.error}/> : <Loading/>;
}
