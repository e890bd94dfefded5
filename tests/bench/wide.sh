# shellcheck shell=bash
# Every command, and every route that reads, on a usual site and on one ten times as large. The caller has read the rest.
: "${weft:?}" "${work:?}" "${here:?}"

# A pipeline of that many builds and as many tests, of which a tenth fail. Each leaves a log, an artifact and results.
wide_workflow() {
  cat <<END_OF_WORKFLOW
on: [push, workflow_dispatch]
jobs:
  build:
    runs-on: first
    strategy: &legs {fail-fast: false, matrix: {a: [$(seq -s, $(($1 / 10)))], b: [$(seq -s, 10)]}}
    steps:
      - run: seq $(($1 * 100)) | tee out
      - {uses: actions/upload-artifact@v4, with: {name: 'out-\${{ strategy.job-index }}', path: out, overwrite: true}}
  test:
    needs: build
    runs-on: first
    strategy: *legs
    steps:
      - run: |
          echo '{"benchmarks": [{"name": "m\${{ strategy.job-index }}", "real_time": 5}]}' >"\$WEFT_BENCHMARKS/b.json"
          test \${{ matrix.b }} != 1 || { echo 'FAILED a.py::t\${{ matrix.a }}'; false; }
END_OF_WORKFLOW
}

# One try, for what changes something.
once_ms() {
  local began=$EPOCHREALTIME
  "$@" >/dev/null 2>"$work/errors" || (($? != 2)) || { echo "failed: $(<"$work/errors")" && return; }
  awk "BEGIN { printf \"%.1f ms\", ($EPOCHREALTIME - $began) * 1000 }"
}

# measure_wide LEGS prints a name, a tab and a time on each line.
measure_wide() {
  start_site
  wide_workflow "$1" | new_repo
  local file=$work/repo/.github/workflows/ci.yml words route
  "$weft" repo add o/r "$work/repo" >/dev/null
  for _ in 1 2 3; do
    in_repo commit -qm more --allow-empty
    run_ref main
  done
  node "$here/github_jobs.js" $((2001 - $1 / 10)) 2000 >"$work/jobs.json"
  while read -r -a words; do
    printf 'weft %s\t%s\n' "${words[*]//$work\//}" "$(once_ms "$weft" "${words[@]}" <<<value)"
  done <<END_OF_COMMANDS
import --repo o/r $work/jobs.json
secret set NAME --repo o/r
variable set NAME value --repo o/r
token add spare --role read
token revoke spare
incident open title --repo o/r
incident close 1 --repo o/r
unstable add ci.yml/none --reason why --repo o/r
runners drain bench
submit $file --repo o/r --ref main
dispatch ci.yml --repo o/r
cancel 1
rerun 1
cancel 1 --force
artifacts 2 --download $work/got
reproduce 1 --work $work/again
backup $work/copy --data $work/data
restore $work/copy --data $work/restored
END_OF_COMMANDS
  while read -r -a words; do
    printf 'weft %s\t%s\n' "${words[*]//$work\//}" "$(RUNS=5 median_ms "$weft" "${words[@]}")"
  done <<END_OF_COMMANDS
check $file
plan $file
eval 1
status
status 3
logs 1
timing 3
timing 3 --vs 2
simulate 3 --needs-leg
artifacts 3
history
bench list
bench compare
triage main --repo o/r
gate main --repo o/r
flaky --repo o/r
culprit --repo o/r
runners
repo list
audit
open --print
END_OF_COMMANDS
  local sha
  sha=$(in_repo rev-parse main)
  for route in $(api /openapi.json | jq -r '.paths | to_entries[] | select(.value.get).key' | grep -vF '{pull}'); do
    words=("$(sed "s/{owner}/o/; s/{repo}/r/; s/{run}/3/; s/{old}/2/; s/{ref}/$sha/; s/{artifact}/1/; s/{job}/1/" <<<"$route")")
    case $route in
      */search) words[0]+='?q=99' ;;
      */trends/job) words[0]+='?identity=ci.yml/build%5Ba=1,b=1%5D' ;;
      */benchmarks/*) words[0]+='?benchmark=b&device=first' ;;
    esac
    printf 'GET %s\t%s\n' "${route/\/repos\/\{owner\}\/\{repo\}/...}" "$(route_ms "${words[0]}")"
  done
  stop_site
  rm -rf "$work"/{got,again,copy,restored}
}

bench_wide() {
  measure_wide 30 >"$work/usual"
  measure_wide 300 >"$work/large"
  row "runs of 60 and of 600 jobs" "usual      ten times"
  paste "$work/usual" "$work/large" | awk -F'\t' '{ printf "%-56s %-10s %s\n", $1, $2, $4 }'
}
