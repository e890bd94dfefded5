// Prints GitHub's job objects for runs of 500 legs with 15 steps, 50 minutes apart. Run 2,000 ends about now.
// usage: github_jobs.js FIRST_RUN LAST_RUN
const fs = require('node:fs');

const [first, last] = process.argv.slice(2).map(Number);
const api = 'https://api.example.org/repos/o/r';
let seed = first;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

for (let run = first; run <= last; run++) {
  const at = (seconds) => new Date(Date.now() - (2001 - run) * 3e6 + Math.round(seconds) * 1e3).toISOString().replace(/\.\d+/, '');
  const lines = [];
  for (let leg = 0; leg < 500; leg++) {
    const id = run * 1000 + leg, start = random() * 300, took = (300 + leg) * (1 + random() / 10) * (leg % 97 === 0 && run > 1960 ? 1.5 : 1);
    const conclusion = random() < 0.01 ? 'failure' : 'success';
    const moments = Array.from({length: 16}, (_, step) => at(start + (took * step) / 15));
    lines.push(JSON.stringify({
      id, run_id: run, workflow_name: 'ci.yml', head_branch: 'main', run_url: `${api}/actions/runs/${run}`, run_attempt: 1,
      node_id: `CR_${id}`, head_sha: String(run).padStart(40, '0'), url: `${api}/actions/jobs/${id}`,
      html_url: `https://example.org/o/r/actions/runs/${run}/job/${id}`, status: 'completed', conclusion,
      created_at: at(0), started_at: moments[0], completed_at: moments[15], name: `j (${1 + Math.floor(leg / 50)}, ${1 + (leg % 50)})`,
      steps: moments.slice(1).map((end, step) => ({
        name: `Run step ${step + 1} of the build`, status: 'completed', conclusion: step === 14 ? conclusion : 'success',
        number: step + 1, started_at: moments[step], completed_at: end,
      })),
      check_run_url: `${api}/check-runs/${id}`, labels: [`pool-${leg % 5}`], runner_id: leg, runner_name: `runner-${leg}`,
    }));
  }
  fs.writeFileSync(1, `${lines.join('\n')}\n`);
}
