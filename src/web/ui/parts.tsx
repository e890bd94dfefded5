// The small pieces that most views share.
import type {ComponentChildren, JSX} from 'preact';
import type {Job} from '../api/runs';
import {clamp} from '../lib/collections';
import {ago, moment, roundDuration, shortSha} from '../lib/format';
import {useNow, useTitle} from '../lib/hooks';
import {commitPath, isSafeUrl, jobPath} from '../lib/links';
import {stateOf} from '../lib/states';
import type {Tone} from './feedback';
import {StateIcon} from './state';

interface Children {
  children?: ComponentChildren;
}

/** The view's name, which is also the tab's, with its buttons as children. */
export function Heading({title, before, children}: {title: string; before?: ComponentChildren} & Children):
    JSX.Element {
  useTitle(title);
  return <div class="heading">{before}<h1>{title}</h1><div class="actions">{children}</div></div>;
}

export function Section({title, aside, children}: {title: string; aside?: ComponentChildren} & Children): JSX.Element {
  return (
    <section aria-label={title}>
      <div class="section-head"><h2>{title}</h2>{aside}</div>
      {children}
    </section>
  );
}

export function Badge({tone = 'plain', title, children}: {tone?: Tone; title?: string} & Children): JSX.Element {
  return <span class={`badge ${tone}`} title={title}>{children}</span>;
}

export function Stat({label, children}: {label: string} & Children): JSX.Element {
  return <div><dt>{label}</dt><dd>{children}</dd></div>;
}

/** A number, beside a bar for its share of the largest. */
export function Meter({share, children}: {share: number} & Children): JSX.Element {
  const width = `${clamp(share || 0, 0, 1) * 100}%`;
  return <span class="meter">{children}<span class="track" aria-hidden="true"><span style={{width}}/></span></span>;
}

export function Ago({time}: {time: string}): JSX.Element {
  return <time dateTime={time} title={moment(time)}>{ago(time, useNow(30_000))}</time>;
}

export function Estimate({time, now}: {time: string; now: number}): JSX.Element {
  const leftMs = Date.parse(time) - now;
  const unit = leftMs < 120_000 ? 5000 : 60_000;  // more digits would promise too much
  const text = leftMs < unit ? 'any moment now' : `in about ${roundDuration(Math.round(leftMs / unit) * unit)}`;
  return <time dateTime={time} title={moment(time)}>{text}</time>;
}

export function CommitLink({repo, sha}: {repo: string; sha: string}): JSX.Element {
  return <a class="sha" href={commitPath(repo, sha)}>{shortSha(sha)}</a>;
}

export function JobLink({job, name = job.name}: {job: Job; name?: string}): JSX.Element {
  return <a class="named" href={jobPath(job.id)}><StateIcon state={stateOf(job)}/><span>{name}</span></a>;
}

/** An address that is not safe leaves just the text. */
export function OutsideLink({url, children}: {url: string} & Children): JSX.Element {
  return isSafeUrl(url) ? <a href={url} rel="noopener noreferrer nofollow">{children}</a> : <span>{children}</span>;
}
