# shellcheck shell=bash
# A daemon and a runner for the benchmarks. The caller sets $weft and $work.
: "${weft:?}" "${work:?}"

daemon='' runner='' address=127.0.0.1:0

row() { printf '%-56s %s\n' "$1" "$2"; }

start_daemon() {
  : >"$work/listening"
  "$weft" serve --data "$work/data" --listen "$address" >"$work/listening" 2>>"$work/daemon.log" &
  daemon=$!
  until [[ -s $work/listening ]]; do sleep 0.002; done
  WEFT_URL=$(cut -d' ' -f3 "$work/listening")
  WEFT_TOKEN=$(<"$work/data/admin.token")
  address=${WEFT_URL#http://}
  export WEFT_URL WEFT_TOKEN
}

kill_daemon() {
  kill -9 "$daemon"
  wait "$daemon" 2>/dev/null || true
}

start_runner() {
  WEFT_TOKEN=$(<"$work/data/runner.token") "$weft" runner --name bench --labels first --slots 4 --work "$work/runner" 2>>"$work/runner.log" &
  runner=$!
  until api /runners | grep -q online; do sleep 0.01; done
}

start_site() {
  start_daemon
  start_runner
}

stop_site() {
  for process in $runner $daemon; do
    kill -9 "$process" 2>/dev/null || true
    wait "$process" 2>/dev/null || true
  done
  daemon='' runner=''
  rm -rf "$work/data" "$work/runner"
}

api() { curl --silent --show-error --fail --noproxy '*' -H "Authorization: Bearer $WEFT_TOKEN" "$WEFT_URL/api/v1$1" "${@:2}"; }

# Takes a workflow on standard input, and prints its run's id once that has passed.
submit_and_wait() {
  local run
  run=$(api "/runs?${1-}" --data-binary @- | jq .id)
  api "/runs/$run?wait=3600" | jq --exit-status 'select(.conclusion == "success").id'
}

# matrix_workflow LEGS LABEL SCRIPT
matrix_workflow() {
  echo "on: push"
  echo "jobs: {j: {runs-on: $2, strategy: {matrix: {a: [$(seq -s, $(($1 / 50)))], b: [$(seq -s, 50)]}}, steps: [{run: '$3'}]}}"
}

status_mb() { awk -v key="$2:" '$1 == key { printf "%d\n", $2 / 1024 }' "/proc/$1/status"; }
peak_mb() { status_mb "$1" VmHWM; }
peak_of_slots_mb() { for slot in $(pgrep -P "$runner"); do peak_mb "$slot"; done | sort -n | tail -n 1; }
