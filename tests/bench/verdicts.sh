# shellcheck shell=bash
# Benchmarks of signatures, triage and reports. The caller has read site.sh.
: "${weft:?}" "${work:?}" "${here:?}"

in_repo() { git -C "$work/repo" -c user.name=bench -c user.email=bench@example.invalid "$@"; }

# Takes the workflow on standard input.
new_repo() {
  rm -rf "$work/repo"
  git init -qb main "$work/repo"
  mkdir -p "$work/repo/.github/workflows"
  cat >"$work/repo/.github/workflows/ci.yml"
  in_repo add -A
  in_repo commit -qm first
}

run_ref() {
  api "/runs/$(api "/runs?repo=o/r&path=ci.yml&ref=$1" --data-binary @"$work/repo/.github/workflows/ci.yml" | jq .id)?wait=600" -o /dev/null
}

# From a failed job's end until its verdict, which takes reading its whole log.
bench_signatures() {
  local -A lines=(
    [a build]='[%d/9000] /usr/bin/c++ -O2 -Wall -Werror -I/w/include -c /w/src/ops/kernel_%d.cc\nsrc/a.h:7:3: warning: unused variable\n'
    [coloured pytest]='test/test_ops.py::TestOps::test_matmul[%d-float%d] \033[32mPASSED\033[0m\033[32m      [ 41%%]\033[0m\n'
  )
  for kind in "${!lines[@]}"; do
    awk -v form="${lines[$kind]}" 'BEGIN { for (i = 0; i < 4e6; i++) printf form, i, i * 7; print "FAILED a.py::last" }' >"$work/log"
    start_site
    new_repo <<<"{on: push, jobs: {j: {runs-on: first, steps: [{run: 'cat $work/log; false'}]}}}"
    "$weft" repo add o/r "$work/repo" >/dev/null
    run_ref main
    api /repos/o/r/commits/main/triage | jq --exit-status '.failures[0].signature == "FAILED a.py::last"' >/dev/null
    local took=$(($(date +%s%3N) - $(date -d "$(api /jobs/1 | jq -r .completed_at)" +%s%3N))) bytes
    bytes=$(stat -c %s "$work/log")
    row "signatures in $((bytes / 1000000)) MB of $kind" "$((bytes / 1000 / took)) MB/s"
    stop_site
  done
}

# Copies run 1 to each commit of the file, as if all had run it.
fill_history() {
  local columns
  columns=$(sqlite3 "$work/data/weft.db" "SELECT group_concat(name) FROM pragma_table_info('jobs') WHERE cid > 1")
  sqlite3 "$work/data/weft.db" >/dev/null <<SQL
PRAGMA synchronous = OFF;
CREATE TEMP TABLE commits (sha TEXT);
.import --schema temp $1 commits
BEGIN;
INSERT INTO runs (id, name, display_title, path, event, repo, head_sha, run_number, run_attempt, status, conclusion, reason, ad_hoc, counts, created_at, completed_at)
  SELECT 100 + commits.rowid, name, '', path, event, repo, sha, 100 + commits.rowid, 1, status, conclusion, '', 0, counts, created_at, completed_at FROM commits, runs WHERE id = 1;
INSERT INTO jobs SELECT commits.rowid * 10000 + id, 100 + commits.rowid, $columns FROM commits CROSS JOIN jobs WHERE run_id = 1;
INSERT INTO diagnoses SELECT commits.rowid * 10000 + job_id, repo, commits.sha, '', identity, name, completed_at, 1, rules, NULL
  FROM commits CROSS JOIN diagnoses WHERE job_id <= 500;
INSERT INTO findings SELECT commits.rowid * 10000 + job_id, signature, generic, line, text, minor, NULL FROM commits CROSS JOIN findings WHERE job_id <= 500;
COMMIT;
SQL
}

# Fifty of 500 legs fail on trunk, and a hundred on the change.
bench_triage() {
  start_site
  # shellcheck disable=SC2016
  matrix_workflow 500 first 'test ${{ matrix.a }} -gt ${{ github.ref_name == '"''main''"' && 1 || 2 }} || { echo FAILED a.py::t${{ matrix.b }}; false; }' |
    sed 's/strategy: {/&fail-fast: false, /' | new_repo
  "$weft" repo add o/r "$work/repo" >/dev/null
  run_ref main
  for n in $(seq 2000); do printf 'commit refs/heads/main\ncommitter b <b@example.invalid> %d +0000\ndata 0\n%s\n' $((1700000000 + n)) "$([[ $n == 1 ]] && echo 'from refs/heads/main^0')"; done |
    in_repo fast-import --quiet
  in_repo rev-list --reverse main~2000..main >"$work/commits"
  for branch in usual new-legs; do
    in_repo checkout -qb $branch main
    if [[ $branch == new-legs ]]; then sed -i 's/matrix: {/&c: [1], /' "$work/repo/.github/workflows/ci.yml"; fi
    in_repo commit -qam $branch --allow-empty
    run_ref $branch
  done
  in_repo checkout -q main
  api /repos/o/r/flaky -o /dev/null
  kill_daemon
  fill_history "$work/commits"
  start_daemon
  row "stored jobs" "$(sqlite3 "$work/data/weft.db" 'SELECT count(*) FROM jobs')"
  for branch in usual new-legs; do
    row "weft triage, 500 jobs, $branch: $("$weft" triage --repo o/r $branch --json | jq -r .summary)" "$(median_ms "$weft" triage --repo o/r $branch)"
  done
  row "weft flaky" "$(median_ms "$weft" flaky --repo o/r)"
  row "weft culprit, of a job that has failed for 2,000 commits" "$(RUNS=3 median_ms "$weft" culprit --repo o/r 1)"
  stop_site
}

# Twenty legs end 0.7 s apart, against the tests' stand-in for GitHub, which takes a write each second.
bench_comment() {
  start_site
  # shellcheck disable=SC2016
  new_repo <<<'{on: pull_request, jobs: {j: {runs-on: first, strategy: {max-parallel: 1, matrix: {n: ['"$(seq -s, 20)"']}}, steps: [{run: sleep 0.7}]}}}'
  in_repo branch topic
  node "$here/../forge/github_server.js" "$here/../../build/tools/api.github.com.json" "$work/repo" >"$work/forge" &
  local server=$! forge
  until [[ -s $work/forge ]]; do sleep 0.05; done
  forge=$(<"$work/forge")
  "$weft" repo add o/r "$work/repo" --poll 1 --forge github --forge-url "$forge" --api-url "$forge" --forge-token-file - <<<personal >/dev/null
  curl -s --noproxy '*' "$forge/pull" -d '{"number": 1, "branch": "topic"}' -o /dev/null
  "$weft" gate --repo o/r topic --wait >/dev/null 2>&1
  sleep 3
  row "from a job's end to its comment: median, and worst" "$(curl -s --noproxy '*' "$forge/state" | jq -r --argjson jobs "$(api /runs/1/jobs)" '
    [.writes[] | {at, passed: (.text // "" | capture("(?<n>[0-9]+) passed").n | tonumber)}] as $comments
    | [$jobs.jobs | to_entries[] | .key as $before | (.value.completed_at | (.[:19] + "Z" | fromdate) * 1000 + (.[20:23] | tonumber)) as $ended
       | first($comments[] | select(.passed > $before)).at - $ended]
    | sort | "\(.[length / 2 | floor]) ms, \(.[-1]) ms of \(length)"')"
  kill "$server"
  stop_site
}
