// Markdown that a job wrote. Tokens become nodes from a short list of tags, so no HTML is ever parsed.
import MarkdownIt from 'markdown-it';
import type Token from 'markdown-it/lib/token.mjs';
import {type ComponentChild, h, type JSX} from 'preact';
import {useMemo} from 'preact/hooks';
import {OutsideLink} from './parts';

const parser = new MarkdownIt({html: false, linkify: true});
parser.linkify.set({fuzzyLink: false, fuzzyEmail: false});  // or "setup.py" would be a link

const TAGS = new Set(['p', 'blockquote', 'ul', 'ol', 'li', 'em', 'strong', 's', 'table', 'thead', 'tbody', 'tr']);

function container(token: Token, children: ComponentChild[]): ComponentChild {
  const {tag} = token;
  if (token.hidden) return children;
  if (tag === 'a') return <OutsideLink url={token.attrGet('href') ?? ''}>{children}</OutsideLink>;
  if (tag === 'ol') return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
  // The view has the first level of headings.
  if (/^h\d$/.test(tag)) return h(`h${Math.min(Number(tag[1]) + 1, 6)}`, null, children);
  if (tag === 'th' || tag === 'td') {
    return h(tag, {style: {textAlign: /left|center|right/.exec(token.attrGet('style') ?? '')?.[0]}}, children);
  }
  return TAGS.has(tag) ? h(tag, null, children) : children;
}

function leaf(token: Token): ComponentChild {
  switch (token.type) {
    case 'inline': return nodesOf(token.children ?? []);
    case 'code_inline': return <code>{token.content}</code>;
    case 'code_block':
    case 'fence': return <pre>{token.content}</pre>;
    case 'softbreak': return '\n';
    case 'hardbreak': return <br/>;
    case 'hr': return <hr/>;
    // Loading an image would tell its host who reads the summary.
    case 'image': return <OutsideLink url={token.attrGet('src') ?? ''}>[image: {token.content}]</OutsideLink>;
    default: return token.content;
  }
}

function nodesOf(tokens: Token[]): ComponentChild[] {
  const outer: {token: Token; siblings: ComponentChild[]}[] = [];
  let nodes: ComponentChild[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      outer.push({token, siblings: nodes});
      nodes = [];
      continue;
    }
    const opened = token.nesting === -1 ? outer.pop() : undefined;
    const node = opened ? container(opened.token, nodes) : leaf(token);
    nodes = opened?.siblings ?? nodes;
    nodes.push(node);
  }
  return nodes;
}

export function Markdown({text}: {text: string}): JSX.Element {
  return useMemo(() => <div class="card markdown">{nodesOf(parser.parse(text, {}))}</div>, [text]);
}
