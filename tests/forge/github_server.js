// A stand-in for the GitHub API of one repository, o/r. It refuses any request that GitHub's published description
// does not allow, and its replies are that description's examples with this repository's values laid over them.
// usage: github_server.js DESCRIPTION REPOSITORY APP_KEY
const {execFileSync} = require('node:child_process');
const crypto = require('node:crypto');
const fs = require('node:fs');
const http = require('node:http');
const Ajv = require('ajv');

const [descriptionFile, repository, keyFile] = process.argv.slice(2);
const description = JSON.parse(fs.readFileSync(descriptionFile));
const ajv = new Ajv({strict: false, validateFormats: false});
const git = (...words) => execFileSync('git', ['-C', repository, ...words], {encoding: 'utf8'}).trim();
const now = () => new Date().toISOString().replace(/\.\d+/, '');

// The tests read and set this through /state.
const state = {violations: [], writes: [], tokens: [], statuses: [], comments: [], pulls: {}, reviews: [], refusals: [], dropAnswers: 0,
  runs: [], jobsAsked: []};

function resolve(node) {
  if (Array.isArray(node)) return node.map(resolve);
  if (node === null || typeof node !== 'object') return node;
  if (node.$ref) return resolve(node.$ref.split('/').slice(1).reduce((parent, key) => parent[key], description));
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, resolve(value)]));
}

function example(name, values) {
  return {...description.components.examples[name].value, ...values};
}

function pull(number) {
  const {branch, merged, updated} = state.pulls[number];
  const side = (ref) => ({ref, sha: git('rev-parse', ref), repo: {full_name: 'o/r'}});
  return example('pull-request', {
    number: Number(number), head: side(branch), base: side('main'), draft: false, updated_at: updated,
    state: merged ? 'closed' : 'open', merged: Boolean(merged), merged_at: merged ?? null,
  });
}

function addComment(number, login, body) {
  const comment = example('issue-comment', {
    id: state.comments.length + 1, body, user: {login}, created_at: now(), updated_at: now(),
    issue_url: `https://api.example.org/repos/o/r/issues/${number}`, html_url: `https://example.org/o/r/pull/${number}#c`,
  });
  state.comments.push(comment);
  return comment;
}

const operations = {
  'apps/get-repo-installation': () => example('installation', {id: 5, app_slug: 'weft', permissions: {contents: 'write', issues: 'read', statuses: 'write', administration: 'write'}}),
  'apps/create-installation-access-token': ({body}) => example('installation-token', {token: `ghs_issued${state.tokens.push(body)}`}),
  'users/get-authenticated': () => ({login: 'weft[bot]'}),
  'repos/get': () => example('full-repository-default-response', {permissions: {push: true}}),
  'repos/get-collaborator-permission-level': ({path}) => ({permission: path.username === 'guest' ? 'read' : 'write'}),
  'repos/create-commit-status': ({path, body}) => {
    if ([...body.description].length > 140 || /[\u{10000}-\u{10ffff}]/u.test(body.description)) throw new Error('a bad description');
    state.statuses.push({sha: path.sha, ...body});
    return example('status', body);
  },
  'pulls/list': () => Object.keys(state.pulls).map(pull),
  'pulls/get': ({path}) => pull(path.pull_number),
  'pulls/list-reviews': () => state.reviews,
  'pulls/merge': ({path, body}) => {
    if (body.sha !== pull(path.pull_number).head.sha) return {status: 409, message: 'Head branch was modified.'};
    if (state.statuses.findLast((one) => one.sha === body.sha && one.context === 'weft/gate')?.state !== 'success')
      return {status: 405, message: 'Required status check "weft/gate" is failing.'};
    git('update-ref', 'refs/heads/main', body.sha);
    Object.assign(state.pulls[path.pull_number], {merged: now(), method: body.merge_method});
    return {sha: body.sha, merged: true, message: 'Merged'};
  },
  'actions/list-workflow-runs-for-repo': ({page}) => ({
    total_count: state.runs.length,
    workflow_runs: page(state.runs).map((run) => example('workflow-run', {...run, jobs: undefined})),
  }),
  'actions/list-jobs-for-workflow-run': ({path, page, response}) => {
    const {id, jobs, refusals} = state.runs.find((run) => run.id === Number(path.run_id));
    const refusal = refusals?.shift();
    for (const [name, value] of Object.entries(refusal?.headers ?? {})) response.setHeader(name, value);
    if (refusal) return {status: refusal.status, message: 'Not now'};
    state.jobsAsked.push(id);
    return {total_count: jobs.length, jobs: page(jobs).map((job) => example('job', job))};
  },
  'issues/list-for-repo': () => [],
  'issues/list-comments-for-repo': () => state.comments,
  'issues/list-comments': ({path}) => state.comments.filter((one) => one.issue_url.endsWith(`/${path.issue_number}`)),
  'issues/create-comment': ({path, body}) => addComment(path.issue_number, 'weft[bot]', body.body),
  'issues/update-comment': ({path, body}) => Object.assign(state.comments[path.comment_id - 1], body),
};

function findOperation(method, pathname) {
  const parts = pathname.split('/');
  const found = Object.entries(description.paths).flatMap(([template, item]) => {
    const wanted = template.split('/');
    if (!item[method] || wanted.length !== parts.length || wanted.some((part, i) => part[0] !== '{' && part !== parts[i])) return [];
    return [{operation: item[method], path: Object.fromEntries(wanted.flatMap((part, i) => (part[0] === '{' ? [[part.slice(1, -1), parts[i]]] : [])))}];
  }).sort((a, b) => Object.keys(a.path).length - Object.keys(b.path).length)[0];
  if (!found) throw new Error('no such route');
  return found;
}

function checkCredentials(operation, token) {
  if (!operation.operationId.startsWith('apps/')) {
    if (token !== 'personal' && !token.startsWith('ghs_issued')) throw new Error('a bad token');
    return;
  }
  const [header, claims, signature] = token.split('.');
  const {iss, iat, exp} = JSON.parse(Buffer.from(claims, 'base64url'));
  const seconds = Date.now() / 1000;
  const signed = crypto.verify('sha256', Buffer.from(`${header}.${claims}`), fs.readFileSync(keyFile), Buffer.from(signature, 'base64url'));
  if (!signed || String(iss) !== '42' || iat > seconds || exp < seconds || exp > seconds + 600) throw new Error('a bad JWT');
}

function checkRequest(operation, url, body) {
  const parameters = resolve(operation.parameters ?? []);
  for (const [name, value] of url.searchParams) {
    const schema = parameters.find((one) => one.in === 'query' && one.name === name)?.schema;
    if (!schema || !ajv.validate(schema, schema.type === 'integer' ? Number(value) : value)) throw new Error(`a bad parameter ${name}`);
  }
  const schema = resolve(operation.requestBody?.content['application/json'].schema);
  if (schema && !ajv.validate({...schema, additionalProperties: false}, body)) throw new Error(ajv.errorsText());
}

// Two items a page, so that a client has to follow the links.
function paged(items, url, response) {
  const page = Number(url.searchParams.get('page') ?? 1);
  url.searchParams.set('page', page + 1);
  if (items.length > page * 2) response.setHeader('Link', `<${url}>; rel="next"`);
  return items.slice(page * 2 - 2, page * 2);
}

function serveApi(request, response, url, body) {
  const {operation, path} = findOperation(request.method.toLowerCase(), url.pathname);
  if (!request.headers['user-agent']) throw new Error('no User-Agent');
  checkCredentials(operation, request.headers.authorization.replace('Bearer ', ''));
  checkRequest(operation, url, body);
  const writes = request.method !== 'GET' && !operation.operationId.startsWith('apps/');
  if (writes && state.refusals.length > 0) {
    const {status, headers} = state.refusals.shift();
    state.writes.push({refused: status, at: Date.now()});
    return response.writeHead(status, headers).end('{"message": "Not now"}');
  }
  if (writes) state.writes.push({operation: operation.operationId, text: body.body, at: Date.now()});
  const result = operations[operation.operationId]({path, body, response, page: (items) => paged(items, url, response)});
  if (operation.operationId === 'issues/create-comment' && state.dropAnswers > 0 && state.dropAnswers--) return response.destroy();
  const text = JSON.stringify(Array.isArray(result) ? paged(result, url, response) : result);
  const tag = `"${crypto.createHash('sha1').update(text).digest('hex')}"`;
  if (request.headers['if-none-match'] === tag) return response.writeHead(304).end();
  return response.writeHead(typeof result.status === 'number' ? result.status : Number(Object.keys(operation.responses)[0]), {ETag: tag}).end(text);
}

const server = http.createServer(async (request, response) => {
  const url = new URL(request.url, `http://${request.headers.host}`);
  const text = Buffer.concat(await request.toArray()).toString();
  const body = text ? JSON.parse(text) : undefined;
  if (url.pathname === '/state') return response.end(JSON.stringify(Object.assign(state, body)));
  if (url.pathname === '/comment') return response.end(JSON.stringify(addComment(body.number, body.login, body.body)));
  if (url.pathname === '/pull') {
    state.pulls[body.number] = {branch: body.branch, updated: now()};
    return response.end(JSON.stringify(pull(body.number)));
  }
  try {
    return serveApi(request, response, url, body);
  } catch (error) {
    state.violations.push(`${request.method} ${request.url}: ${error.message}`);
    return response.writeHead(422).end(JSON.stringify({message: error.message}));
  }
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
