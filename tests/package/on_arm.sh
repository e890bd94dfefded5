#!/usr/bin/env bash
# Runs a job on an arm64 runner under QEMU, against this machine's daemon.
# usage: on_arm.sh WEFT ARM64_WEFT SYSROOT
set -euo pipefail

weft=$1 arm=$2 work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
"$weft" serve --data "$work/data" --listen 127.0.0.1:0 >"$work/listening" 2>"$work/daemon.log" &
until [[ -s $work/listening ]]; do sleep 0.05; done
WEFT_URL=$(cut -d' ' -f3 "$work/listening")
WEFT_TOKEN=$(<"$work/data/admin.token")
export WEFT_URL WEFT_TOKEN

# A runner starts itself again for each slot, so the kernel has to know of QEMU. Since Linux 6.7 a namespace can be told
# alone; before that, the machine's own binfmt_misc has to do.
# shellcheck disable=SC2016
WEFT_TOKEN=$(<"$work/data/runner.token") QEMU_LD_PREFIX=$3 unshare --map-root-user --mount bash -ec '
  if mount -t binfmt_misc none /proc/sys/fs/binfmt_misc; then
    grep ^: /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
  fi
  exec "$0" runner --name arm --work "$1"' "$arm" "$work/runner" &

mkdir -p "$work/project/.github/workflows"
cd "$work/project"
cat >.github/workflows/ci.yml <<'WORKFLOW'
on: push
jobs:
  arm:
    runs-on: [self-hosted, arm64]
    steps:
      - uses: actions/checkout@v4
      - run: test "$RUNNER_ARCH" = ARM64 && git log --format=%s | tee subject
      - {uses: actions/upload-artifact@v4, with: {name: out, path: subject}}
WORKFLOW
git init -q . && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm 'built on arm64'
"$weft" repo add o/r . >/dev/null
timeout 120 "$weft" submit .github/workflows/ci.yml --wait
"$weft" artifacts 1 --download got >/dev/null
grep -r 'built on arm64' got
