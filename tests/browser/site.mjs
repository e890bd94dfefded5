// A real daemon with its runners and repositories, in a folder of its own.
import {execFile, spawn} from 'node:child_process';
import {createHmac, randomUUID} from 'node:crypto';
import {once} from 'node:events';
import {mkdir, mkdtemp, readFile, rm, writeFile} from 'node:fs/promises';
import {tmpdir} from 'node:os';
import {dirname, join, resolve} from 'node:path';
import {createInterface} from 'node:readline';
import {promisify} from 'node:util';

const WEBHOOK_SECRET = 'a secret of the browser tests';
const AUTHOR = ['-c', 'user.name=Test', '-c', 'user.email=test@example.org'];

function program() {
  if (!process.env.WEFT_PROGRAM) throw new Error('set WEFT_PROGRAM to the path of weft');
  return resolve(process.env.WEFT_PROGRAM);
}

async function kill(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

export class Repository {
  constructor(site, name) {
    this.site = site;
    this.name = name;
    this.folder = join(site.folder, 'repositories', name);
  }

  async git(...words) {
    return (await this.site.exec('git', [...AUTHOR, ...words], {cwd: this.folder})).trim();
  }

  /** Returns the commit's id. */
  async commit(title, files = {}) {
    for (const [path, text] of Object.entries(files)) await this.site.write(join(this.folder, path), text);
    await this.git('add', '--all');
    await this.git('commit', '--quiet', '--allow-empty', '--message', title);
    return this.git('rev-parse', 'HEAD');
  }

  /** Adds empty commits to main, far faster than one at a time. Returns their ids, oldest first. */
  async commitMany(titles) {
    const stream = titles.map((title, index) => [
      'commit refs/heads/main', `committer Test <test@example.org> ${Math.floor(Date.now() / 1000)} +0000`,
      `data ${Buffer.byteLength(title)}`, title, ...index === 0 ? ['from refs/heads/main^0'] : [], '',
    ].join('\n')).join('\n');
    await this.site.exec('git', ['fast-import', '--quiet'], {cwd: this.folder, input: stream});
    return (await this.git('rev-list', '--reverse', `--max-count=${titles.length}`, 'main')).split('\n');
  }

  /** Starts a workflow as it is committed on the current branch. Returns the run. */
  async start(path) {
    const text = await readFile(join(this.folder, '.github/workflows', path), 'utf8');
    return this.site.submit(text, {repo: this.name, ref: await this.git('branch', '--show-current'), path});
  }

  /** Returns its jobs, once it has ended. */
  async run(path) {
    return this.site.finished(await this.start(path));
  }

  async import(jobs) {
    const file = await this.site.write(`${randomUUID()}.jsonl`, jobs.map((job) => JSON.stringify(job)).join('\n'));
    await this.site.weft('import', '--repo', this.name, file);
  }

  /** Tells the daemon of a pull request from the current branch, as a forge does. */
  async openPull(number, title) {
    const side = async (ref) => ({ref, sha: await this.git('rev-parse', ref), repo: {full_name: this.name}});
    const body = JSON.stringify({
      action: 'opened', number, repository: {full_name: this.name, default_branch: 'main'}, sender: {login: 'tester'},
      pull_request: {
        number, title, state: 'open', user: {login: 'tester'}, updated_at: new Date().toISOString(),
        html_url: `https://forge.example.org/${this.name}/pull/${number}`,
        head: await side(await this.git('branch', '--show-current')), base: await side('main'),
      },
    });
    const response = await fetch(`${this.site.url}/webhooks/${this.name}`, {method: 'POST', body, headers: {
      'Content-Type': 'application/json', 'X-GitHub-Event': 'pull_request', 'X-GitHub-Delivery': randomUUID(),
      'X-Hub-Signature-256': `sha256=${createHmac('sha256', WEBHOOK_SECRET).update(body).digest('hex')}`,
    }});
    if (!response.ok) throw new Error(`the webhook got ${response.status}: ${await response.text()}`);
  }
}

export class Site {
  children = [];

  /** `settings` is the text of the daemon's settings file. */
  static async start(settings = '{}') {
    const site = new Site();
    site.folder = await mkdtemp(join(tmpdir(), 'weft-browser-'));
    site.env = {PATH: process.env.PATH, HOME: join(site.folder, 'home')};
    for (const name of Object.keys(process.env).filter((each) => each.endsWith('SAN_OPTIONS'))) {
      site.env[name] = process.env[name];
    }
    await mkdir(site.env.HOME);
    await site.write('settings.yml', settings);
    await site.startDaemon();
    return site;
  }

  /** Starts the program, and keeps it until the site stops. */
  spawn(words, {env, cwd = this.folder} = {}) {
    const child = spawn(program(), words, {cwd, env: {...this.env, ...env}, stdio: ['ignore', 'pipe', 'pipe']});
    child.errors = '';
    child.stderr.on('data', (text) => (child.errors += text));
    this.children.push(child);
    return child;
  }

  /** The first address that a child prints. */
  async urlFrom(child) {
    for await (const line of createInterface({input: child.stdout})) {
      const url = /http:\S+/.exec(line)?.[0];
      if (url) return url;
    }
    throw new Error(`weft gave no address: ${child.errors}`);
  }

  /** After `stopDaemon`, it comes back at the same address. */
  async startDaemon() {
    const listen = this.url ? new URL(this.url).host : '127.0.0.1:0';
    this.daemon = this.spawn(['serve', '--data', 'data', '--config', 'settings.yml', '--listen', listen]);
    this.url = await this.urlFrom(this.daemon);
    this.token = await this.#readToken('admin');
    Object.assign(this.env, {WEFT_URL: this.url, WEFT_TOKEN: this.token});
  }

  stopDaemon() {
    return kill(this.daemon);
  }

  async stop() {
    // The last to start goes first, so that no runner is left dialling.
    for (const child of this.children.reverse()) await kill(child);
    await rm(this.folder, {recursive: true, force: true, maxRetries: 10});
  }

  async #readToken(role) {
    return (await readFile(join(this.folder, 'data', `${role}.token`), 'utf8')).trim();
  }

  async addRunner(name, labels, slots) {
    const words = ['runner', '--name', name, '--labels', labels, '--slots', String(slots), '--work', `runners/${name}`];
    this.spawn(words, {env: {WEFT_TOKEN: await this.#readToken('runner')}});
  }

  async addRepository(name, title, files, {webhooks = false} = {}) {
    const repository = new Repository(this, name);
    await mkdir(repository.folder, {recursive: true});
    await repository.git('init', '--quiet', '--initial-branch=main');
    await repository.commit(title, files);
    const hook = webhooks ? ['--webhook-secret-file', await this.write('webhook.secret', WEBHOOK_SECRET)] : [];
    await this.weft('repo', 'add', name, repository.folder, ...hook);
    return repository;
  }

  /** Returns the file's whole path. */
  async write(path, text) {
    const file = resolve(this.folder, path);
    await mkdir(dirname(file), {recursive: true});
    await writeFile(file, text);
    return file;
  }

  async exec(command, words, {cwd = this.folder, input} = {}) {
    const running = promisify(execFile)(command, words, {cwd, env: this.env});
    running.child.stdin.end(input);
    return (await running).stdout;
  }

  weft(...words) {
    return this.exec(program(), words);
  }

  /** With a body it is a POST. */
  async api(path, body) {
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method: body === undefined ? 'GET' : 'POST', body,
      // A connection that was kept would be found dead after the daemon's restart.
      headers: {Authorization: `Bearer ${this.token}`, Connection: 'close'},
    });
    if (!response.ok) throw new Error(`${path} got ${response.status}: ${await response.text()}`);
    return response.json();
  }

  submit(text, query = {}) {
    return this.api(`/runs?${new URLSearchParams(query)}`, text);
  }

  /** Waits for a run to end, and returns its jobs. */
  async finished(run) {
    await this.api(`/runs/${run.id}?wait=600`);
    return (await this.api(`/runs/${run.id}/jobs?per_page=1000`)).jobs;
  }

  /** A command for a job that waits until `open` is called, so that a test decides how long the job runs. */
  gate() {
    const file = join(this.folder, `gate-${randomUUID()}`);
    const command = `until [ -e ${file} ] || [ ! -d ${this.folder} ]; do sleep 0.05; done`;
    return {command, open: () => writeFile(file, '')};
  }
}
