// A made-up project: a matrix of builds and GPU tests, its history, and its benchmarks.

export const AXES = {
  arch: ['x86', 'arm'], python: ['3.10', '3.11', '3.12'], cuda: ['12.4', '12.8'], compiler: ['gcc', 'clang'],
};

const HOUR_MS = 3600_000;

/** The same numbers from 0 to 1 on every run. */
export function dice(seed = 1) {
  let state = seed;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

export function legsOf(axes) {
  return Object.entries(axes).reduce(
    (legs, [axis, values]) => legs.flatMap((leg) => values.map((value) => ({...leg, [axis]: value}))), [{}]);
}

export function commitTitles(count) {
  const verbs = ['Fuse', 'Vectorise', 'Fix', 'Simplify', 'Cache', 'Test', 'Tile'];
  const parts = ['the int4 GEMM', 'jagged softmax', 'embedding lookups', 'FP8 row-wise scaling', 'the sparse permute'];
  const cases = ['', ' on ARM', ' for small batches', ' in the backward pass'];
  return Array.from({length: count}, (_, n) => `${verbs[n % 7]} ${parts[n % 5]}${cases[n % 4]}`);
}

/**
 * Builds, and then tests, over `axes`. `failures` maps a test's name to a shell pattern, over a leg's values joined by
 * dashes, of the legs where it fails. A job takes about `seconds`.
 */
export function matrixWorkflow({axes = AXES, failures = {}, seconds = 0} = {}) {
  const leg = Object.keys(axes).map((axis) => `\${{ matrix.${axis} }}`).join('-');
  const strategy = JSON.stringify({'fail-fast': false, 'matrix': axes});
  const work = (slow) => `awk -v leg=${leg} -v n=\${{ strategy.job-index }} ` +
    `'BEGIN { print ${seconds} * (0.7 + n * 7 % 10 / 25) * (leg ~ /${slow}/ ? 1.5 : 1) }' | xargs sleep`;
  const checks = Object.entries(failures).map(([name, legs]) =>
    `case ${leg} in ${legs}) echo 'FAILED test/ops_test.py::${name} - AssertionError: not close'; status=1; esac`);
  return `name: CI
on: [workflow_dispatch, pull_request]
jobs:
  build:
    runs-on: cpu
    strategy: ${strategy}
    steps:
      - name: Compile
        run: |
          ${work('arm')}
          echo ${leg} > kernels.whl
      - uses: actions/upload-artifact@v4
        with: {name: "wheel-${leg}", path: kernels.whl}
  test:
    needs: build
    runs-on: gpu
    strategy: ${strategy}
    steps:
      - name: Run the tests
        run: |
          ${work('12.8')}
          ${[...checks, 'exit ${status:-0}'].join('\n          ')}
`;
}

let lastId = 0;

/** A job as GitHub's API gives it. */
export function githubJob({run, sha, name, created, queuedMs = 0, ms, conclusion = 'success', label = 'cpu', ...rest}) {
  const [createdAt, startedAt, completedAt] =
    [created, created + queuedMs, created + queuedMs + ms].map((time) => new Date(time).toISOString());
  const ended = {status: 'completed', conclusion, started_at: startedAt, completed_at: completedAt};
  return {
    id: ++lastId, run_id: run, run_attempt: 1, workflow_name: 'CI', head_branch: 'main', head_sha: sha, name,
    labels: [label], runner_name: `${label}-${lastId % 4}`, created_at: createdAt, ...ended,
    steps: [{number: 1, name: 'Work', ...ended}], ...rest,
  };
}

/**
 * The runs of `matrixWorkflow` on these commits, `hoursApart` and ending now. From the commit at `slowFrom` on, clang's
 * builds take half as long again. `fails` says whether a test leg fails on the commit at an index.
 */
export function matrixHistory(shas, {axes = AXES, hoursApart = 8, slowFrom = Infinity, fails = () => false}) {
  const random = dice();
  return shas.flatMap((sha, index) => {
    const created = Date.now() - (shas.length - index) * hoursApart * HOUR_MS;
    const job = (key, leg, seconds, rest) => githubJob({
      run: 1000 + index, sha, name: `${key} (${Object.values(leg).join(', ')})`, created,
      queuedMs: Math.round(random() ** 2 * 240) * 1000, ms: Math.round(seconds * (0.97 + random() * 0.06)) * 1000,
      ...rest,
    });
    const slowed = (leg) => (leg.compiler === 'clang' && index >= slowFrom ? 1.5 : 1);
    return [
      ...legsOf(axes).map((leg) => job('build', leg, (leg.arch === 'arm' ? 780 : 600) * slowed(leg))),
      ...legsOf(axes).map((leg) => job('test', leg, 480, {
        label: 'gpu', created: created + HOUR_MS / 2, conclusion: fails(leg, index) ? 'failure' : 'success',
      })),
    ];
  });
}

export const BENCHMARK_WORKFLOW = `name: Benchmarks
on: workflow_dispatch
jobs:
  measure:
    runs-on: cpu
    steps:
      - uses: actions/checkout@v4
      - run: cp results.json "$WEFT_BENCHMARKS"
`;

export const MODELS = {torchbench: ['resnet50', 'dlrm', 'llama'], huggingface: ['bert', 't5']};

/** PyTorch's records of one commit. With `regressed`, resnet50 has lost a third of its speed on the GPU. */
export function benchmarkResults(random, regressed) {
  const records = ['h100', 'x86_zen'].flatMap((device) => Object.entries(MODELS).flatMap(([suite, models]) =>
    models.flatMap((model) => {
      const speedup = (device === 'h100' ? 1.6 : 1.1) + model.length / 10;
      const lost = regressed && device === 'h100' && model === 'resnet50' ? 2 / 3 : 1;
      const values = {
        speedup: speedup * lost, compilation_latency: 9 * model.length, compression_ratio: 1 + model.length / 50,
      };
      const metrics = Object.entries(values)
        .map(([name, value]) => ({name, benchmark_values: [value * (0.995 + random() / 100)]}));
      return [...metrics, {name: 'accuracy', extra_info: {benchmark_values: ['pass']}}].map((metric) => ({
        benchmark: {name: 'inductor', mode: 'inference', dtype: 'bfloat16', extra_info: {device}},
        model: {name: model, backend: 'cudagraphs', origins: [suite]},
        metric,
      }));
    })));
  return JSON.stringify(records);
}

/** `workflows` × 10 jobs × 10 legs on each commit, of which one in fifty fails. */
export function wideHistory(shas, workflows) {
  const random = dice();
  const legs = legsOf({job: [...'abcdefghij'], shard: [...'0123456789']});
  return shas.flatMap((sha, index) => Array.from({length: workflows}, (_, workflow) => legs.map(({job, shard}) =>
    githubJob({
      run: 100_000 + index * workflows + workflow, sha, workflow_name: `Suite ${workflow}`,
      name: `test-${job} (${shard})`, created: Date.now() - (shas.length - index) * HOUR_MS, ms: 60_000,
      conclusion: random() < 0.02 ? 'failure' : 'success',
    }))).flat());
}

/** A job that prints a million numbered lines, and fails at a test that is reported at `failureAt`. */
export function longLogWorkflow(failureAt) {
  const lines = (from, to) => `seq -f 'line %.0f of a long log, with enough text to be like a compiler' ${from} ${to}`;
  return `on: push
jobs:
  long:
    runs-on: cpu
    steps:
      - run: |
          ${lines(1, failureAt)}
          echo FAILED "test/deep_test.py::test_""needle - assert 1 == 2"
          ${lines(failureAt + 1, 1_000_000)}
          exit 1
`;
}
