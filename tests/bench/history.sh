# shellcheck shell=bash
# Benchmarks of import, and of the routes behind the page. The caller has read site.sh and verdicts.sh.
: "${weft:?}" "${work:?}" "${here:?}" "${daemon?}"

# The median of nine, by curl's own clock.
route_ms() {
  for _ in {1..9}; do api "$1" -o /dev/null -w '%{time_total}\n'; done | sort -n | awk 'NR == 5 { printf "%.1f ms", $1 * 1000 }'
}
route_row() { row "GET ${1:0:52}" "$(route_ms "$1")"; }

# 2,000 commits of 500 jobs over ten weeks, in ten files.
bench_history() {
  start_site
  matrix_workflow 500 first : | new_repo
  "$weft" repo add o/r "$work/repo" >/dev/null
  local part began took=0
  for part in {0..9}; do
    node "$here/github_jobs.js" $((part * 200 + 1)) $((part * 200 + 200)) >"$work/jobs.json"
    began=$(date +%s%3N)
    "$weft" import --repo o/r "$work/jobs.json" --json | jq --exit-status '.matched_jobs == 100000' >/dev/null
    took=$((took + $(date +%s%3N) - began))
  done
  row "import of 1,000,000 jobs of 15 steps" "$((1000000000 / took)) jobs/s"
  row "the daemon's peak memory, and its database" "$(peak_mb "$daemon") MB, $(($(stat -c %s "$work/data/weft.db") / 1000000)) MB"
  run_ref main
  for route in /session /runs "/runs?repo=o/r&status=failure" /runs/1000 "/runs/1000/jobs?per_page=1000" /runs/1000/timing /jobs/500000 \
    /jobs/500000/attempts /runners /pools "/pools?days=90" /repos/o/r/{branches,flaky,workflows,trends} "/repos/o/r/grid?per_page=100" \
    "/repos/o/r/grid?per_page=100&page=20" "/repos/o/r/trends?commits=500" "/repos/o/r/trends/job?identity=ci.yml/j%5Ba=1,b=1%5D" \
    "/repos/o/r/commits/main/triage?fetch=false"; do
    route_row "$route"
  done
  row "weft history" "$(median_ms "$weft" history --repo o/r)"
  stop_site
}

# Sixty commits, each with 200 models of ten metrics.
bench_benchmarks() {
  start_site
  # shellcheck disable=SC2016
  new_repo <<<'{on: push, jobs: {j: {runs-on: first, steps: [{run: "cp '"$work"'/records.json $WEFT_BENCHMARKS"}]}}}'
  "$weft" repo add o/r "$work/repo" >/dev/null
  for commit in {1..60}; do
    awk -v seed="$commit" 'BEGIN { srand(seed); for (i = 0; i < 2000; i++)
      printf "{\"benchmark\": {\"name\": \"b\"}, \"model\": {\"name\": \"model %d\", \"origins\": [\"suite %d\"]}, \"metric\": {\"name\": \"time %d\", \"benchmark_values\": [%f]}}\n",
        i / 10, i / 700, i % 10, 100 + rand() + rand() + rand() }' >"$work/records.json"
    in_repo commit -qm "$commit" --allow-empty
    run_ref main
  done
  for route in "" "/history?benchmark=b&device=first" "/comparison?benchmark=b&device=first"; do route_row "/repos/o/r/benchmarks$route"; done
  row "weft bench compare: $("$weft" bench compare --repo o/r | tail -n 1)" "$(median_ms "$weft" bench compare --repo o/r)"
  stop_site
}

bench_page() { WEFT_PROGRAM=$weft node "$here/../browser/bench.mjs"; }
