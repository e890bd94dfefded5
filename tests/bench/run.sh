#!/usr/bin/env bash
# Times Weft's commands and routes, each on a usual input and a larger one. docs/performance.md has the results.
# usage: run.sh WEFT [SECTION...]
set -euo pipefail

weft=$(realpath "$1")
shift
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
work=$(mktemp -d)
# shellcheck source=tests/bench/site.sh
source "$here/site.sh"
# shellcheck source=tests/bench/endurance.sh
source "$here/endurance.sh"
# shellcheck source=tests/bench/verdicts.sh
source "$here/verdicts.sh"
# shellcheck source=tests/bench/history.sh
source "$here/history.sh"
# shellcheck source=tests/bench/fleet.sh
source "$here/fleet.sh"
# shellcheck source=tests/bench/wide.sh
source "$here/wide.sh"
trap 'stop_site; rm -rf "$work"' EXIT
cd "$work"

# The median of a command's times, in milliseconds.
median_ms() {
  "$@" >/dev/null 2>"$work/errors" || (($? != 2)) || { echo "failed: $(<"$work/errors")" && return; }
  hyperfine --shell=none --ignore-failure --warmup 2 --runs "${RUNS:-15}" --export-csv "$work/times.csv" "$*" >/dev/null 2>&1
  awk -F, 'END { printf "%.1f ms", $(NF - 4) * 1000 }' "$work/times.csv"
}

# How long a step of a run's last job took, in milliseconds.
step_ms() {
  api "/runs/$1/jobs" | jq --argjson n "$2" 'def ms: (.[:19] + "Z" | fromdate) * 1000 + (.[20:23] | tonumber);
    .jobs[-1].steps[$n - 1] | (.completed_at | ms) - (.started_at | ms)'
}

bench_reading() {
  row "plan, the demo" "$(median_ms "$weft" plan "$here/../../configs/demo.yml")"
  for legs in 1000 10000 100000; do
    matrix_workflow "$legs" x : >"legs.yml"
    row "plan --json, $legs legs" "$(RUNS=5 median_ms "$weft" plan legs.yml --json)"
  done
  for jobs in 100 1000 10000; do
    { echo "on: push"; echo "jobs:"; seq "$jobs" | awk '{ printf "  j%d:\n    runs-on: x\n    needs: [%s]\n    steps:\n      - run: echo ${{ github.sha }}\n", $1, ($1 > 1 ? "j" ($1 - 1) : "") }'; } >jobs.yml
    row "check, $jobs jobs in a chain" "$(RUNS=5 median_ms "$weft" check jobs.yml)"
  done
}

bench_results() {
  start_site
  for legs in 50 500 5000; do
    local run
    run=$(matrix_workflow "$legs" linux : | submit_and_wait)
    row "a run of $legs empty jobs on 4 slots" "$(api "/runs/$run/timing" | jq -r '"\(.wall_ms) ms"')"
    row "  weft status RUN" "$(RUNS=5 median_ms "$weft" status "$run")"
    row "  weft timing RUN" "$(RUNS=5 median_ms "$weft" timing "$run")"
    for route in "" /jobs /timing; do
      row "  GET /runs/ID$route" "$(api "/runs/$run$route" -o /dev/null -w '%{time_total}' | awk '{ printf "%.1f ms", $1 * 1000 }')"
    done
  done
  stop_site
}

bench_steps() {
  start_site
  mkdir -p origin/wrapped
  (
    cd origin
    for folder in {1..100}; do
      mkdir "$folder"
      for file in {1..100}; do echo "$folder/$file" >"$folder/$file"; done
    done
    echo "runs: {using: composite, steps: [{shell: bash, run: ':'}]}" >wrapped/action.yml
    git init -q && git add . && git -c user.name=bench -c user.email=bench@example.invalid commit -qm files
  )
  "$weft" repo add bench/files origin >/dev/null
  local head="on: push"$'\n'"jobs: {j: {runs-on: linux, steps: [{uses: actions/checkout@v4}" run
  for state in cold warm; do
    run=$(submit_and_wait repo=bench/files <<<"$head]}}")
    row "checkout of 10,000 files, $state" "$(step_ms "$run" 1) ms"
  done
  for step in "shell: bash, run: ':'" "uses: ./wrapped"; do
    run=$({ echo "$head"; for _ in {1..1000}; do echo ", {$step}"; done; echo "]}}"; } | tr -d '\n' | sed 's/jobs:/\n&/' | submit_and_wait repo=bench/files)
    row "a step with \`$step\`" "$(api "/runs/$run/timing" | jq -r --argjson checkout "$(step_ms "$run" 1)" '"\((.total_ms - $checkout) / 1000) ms"')"
  done
  stop_site
}

bench_transfers() {
  start_site
  for megabytes in 300 3000; do
    local run number=2
    run=$(submit_and_wait <<EOF
on: push
jobs:
  j:
    runs-on: linux
    steps:
      - run: openssl rand 100000000 > part; for _ in \$(seq $((megabytes / 100))); do cat part; done > noise; sync noise
      - {uses: actions/upload-artifact@v4, with: {name: noise, path: noise}}
      - {uses: actions/download-artifact@v4, with: {name: noise, path: back}}
      - {uses: actions/cache/save@v4, with: {key: noise, path: noise}}
      - {uses: actions/cache/restore@v4, with: {key: noise, path: noise, fail-on-cache-miss: true}}
EOF
    )
    for what in "artifact upload" "artifact download" "cache save" "cache restore"; do
      row "$what, $megabytes MB of noise" "$((megabytes * 1000 / $(step_ms "$run" "$number"))) MB/s"
      number=$((number + 1))
    done
  done
  row "peak memory of the daemon, and of the largest slot" "$(peak_mb "$daemon"), $(peak_of_slots_mb) MB"
  stop_site
}

bench_scheduler() { "$(dirname "$weft")/tests/scheduler_bench"; }

# A pipeline of sleeps runs without needs-leg, is simulated with it, and then runs with it.
bench_prediction() {
  start_site
  mkdir -p pipeline/.github
  git -C pipeline init -q
  local job="runs-on: first, strategy: {matrix: {a: [1, 2, 3, 4], b: [1, 3, 5, 7, 9]}}"
  local workflow="{on: push, jobs: {build: {$job, steps: [{run: 'sleep 0.\${{ matrix.a }}\${{ matrix.b }}'}]},
    test: {${job/first/second}, needs: build, steps: [{run: 'sleep 0.\${{ matrix.b }}'}]}}}"
  WEFT_TOKEN=$(<data/runner.token) "$weft" runner --name second --labels second --slots 6 --work second 2>/dev/null &
  local second=$! predicted=
  for policy in "" "jobs: {'*/test': {needs-leg: {build: [a, b]}}}"; do
    echo "$policy" >pipeline/.github/weft.yml
    git -C pipeline add . && git -C pipeline -c user.name=bench -c user.email=bench@example.invalid commit -qm policy
    "$weft" repo add bench/pipeline pipeline >/dev/null
    local run
    run=$(submit_and_wait repo=bench/pipeline <<<"$workflow")
    predicted=${predicted:-$("$weft" simulate "$run" --needs-leg --json | jq .what_if.wall_ms)}
  done
  row "a pipeline with needs-leg: predicted, and real" "$predicted ms, $(api "/runs/$run/timing" | jq .wall_ms) ms"
  kill "$second"
  stop_site
}

(($# > 0)) || set -- reading results steps transfers scheduler prediction signatures triage comment history benchmarks page wide fleet kills restart log soak limits
for section in "$@"; do "bench_$section"; done
