# shellcheck shell=bash
# One daemon under a fleet. The caller has read site.sh and verdicts.sh.
: "${weft:?}" "${work:?}" "${daemon?}"

# fleet_row RUNNERS RUNS LEGS. The runs are of a repository, and their legs are spread over ten pools.
fleet_row() {
  start_daemon
  new_repo <<EOF
on: push
jobs:
  j:
    runs-on: pool-\${{ matrix.pool }}
    strategy: {matrix: {pool: [$(seq -s, 0 9)], shard: [$(seq -s, $(($3 / 10)))]}}
    steps: [{run: make part0}, {run: make part1}, {run: make part2}]
EOF
  "$weft" repo add o/r "$work/repo" >/dev/null
  for _ in $(seq "$2"); do api "/runs?repo=o/r&path=ci.yml" --data-binary @"$work/repo/.github/workflows/ci.yml" -o /dev/null; done
  local figures
  figures=$(ulimit -n "$(ulimit -Hn)" && "$(dirname "$weft")/tests/fleet_bench" "$WEFT_URL" "$(<"$work/data/runner.token")" "$WEFT_TOKEN" "$1" $(($2 * $3)) "$2")
  figures+="; $(peak_mb "$daemon") MB"
  kill_daemon
  row "$1 runners, $2 runs of $3 jobs" "$figures; $(sqlite3 "$work/data/weft.db" "SELECT count(*) FROM jobs WHERE conclusion = 'success' AND log_lines = 15") stored"
  stop_site
}

bench_fleet() {
  fleet_row 1000 200 500
  fleet_row 1000 2000 50
  fleet_row 1000 1 100000
  fleet_row 10000 200 500
}
