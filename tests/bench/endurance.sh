# shellcheck shell=bash
# The benchmarks behind docs/reliability.md. run.sh sources this after site.sh.
: "${weft:?}" "${work:?}" "${daemon?}" "${runner?}"

now_ms() { date +%s%3N; }
descriptors() { find "/proc/$1/fd" -mindepth 1 | wc -l; }

bench_kills() {
  start_site
  local kills=200 legs=50 runs=100
  for kill in $(seq $kills); do
    if ((kill % (kills / runs) == 0)); then
      matrix_workflow $legs linux "echo \${{ job.check_run_id }} >> $work/starts; seq 100; sleep 0.02" | api /runs --data-binary @- -o /dev/null
    fi
    sleep "0.$(printf %03d $((RANDOM % 400)))"
    kill_daemon
    start_daemon
  done
  local passed=0
  for run in $(seq $runs); do
    api "/runs/$run?wait=600" -o /dev/null
    passed=$((passed + $(api "/runs/$run/jobs" | jq '[.jobs[] | select(.conclusion == "success" and .log_lines == 104)] | length')))
  done
  row "$kills kills over $((runs * legs)) jobs: passed with a whole log" "$passed"
  row "  started, and started twice" "$(wc -l <"$work/starts"), $(sort "$work/starts" | uniq -d | wc -l)"
  stop_site
}

bench_restart() {
  for jobs in 25000 250000; do
    start_daemon
    for _ in $(seq $((jobs / 500))); do matrix_workflow 500 absent : | api /runs --data-binary @- -o /dev/null; done
    kill_daemon
    local start
    start=$(now_ms)
    start_daemon
    api /runs/1/jobs -o /dev/null
    row "restart with $jobs queued jobs, to the first answer" "$(($(now_ms) - start)) ms, $(peak_mb "$daemon") MB"
    stop_site
  done
}

bench_log() {
  start_site
  local run start
  run=$(submit_and_wait <<<"{on: push, jobs: {j: {runs-on: linux, steps: [{run: openssl rand -base64 800000000}]}}}")
  row "a log of random Base64, written" "$(step_ms "$run" 1) ms"
  start=$(now_ms)
  row "  downloaded" "$(api /jobs/1/log | wc -c) bytes in $(($(now_ms) - start)) ms"
  row "  peak memory of daemon, runner and slot" "$(peak_mb "$daemon"), $(peak_mb "$runner"), $(peak_of_slots_mb) MB"
  stop_site
}

bench_soak() {
  start_site
  for round in {1..500}; do
    matrix_workflow 100 linux "echo $round" | submit_and_wait >/dev/null
    ((round % 100 == 0 || round == 50)) || continue
    row "after $((round * 100)) jobs: daemon, runner" \
      "$(status_mb "$daemon" VmRSS) MB with $(descriptors "$daemon") descriptors, $(status_mb "$runner" VmRSS) MB with $(descriptors "$runner")"
  done
  stop_site
}

# repeated TEXT TIMES
repeated() { awk -v text="$1" -v times="$2" 'BEGIN { while (times-- > 0) printf "%s", text }'; }

bench_limits() {
  local head=$'on: push\njobs:\n  j:\n    runs-on: x\n    '
  repeated x 50000000 >size.yml
  repeated '[' 4000000 >brackets.yml
  { echo -n '['; repeated 'a,' 2000000; } >commas.yml
  { echo -n "${head}strategy: {matrix: {a: ["; repeated 'a,' 260000; echo ']}}'; } >values.yml
  { echo 'a0: &a0 [x, x]'; for n in {1..60}; do echo "a$n: &a$n [*a$((n - 1)), *a$((n - 1))]"; done; } >aliases.yml
  { echo -n "${head}if: "; repeated '(' 10000; } >depth.yml
  { echo -n "run-name: \${{ "; repeated "format('{0}{0}{0}{0}', " 20; echo -n "'x'"; repeated ')' 20; echo " }}"; echo "$head"; } >value.yml
  { echo -n "${head}strategy: {matrix: {"; for n in {1..40}; do echo -n "a$n: [1, 2, 3], "; done; echo '}}'; } >legs.yml
  for case in size brackets commas values aliases depth value legs; do
    start_daemon
    local seconds
    seconds=$(api /runs --no-fail --data-binary "@$case.yml" -o reply.json -w '%{time_total}')
    row "past $(grep -o "'max_[a-z_]*'" reply.json | head -n 1) by $case" "$(awk "BEGIN { printf \"%d\", $seconds * 1000 }") ms, $(peak_mb "$daemon") MB"
    stop_site
  done
}
