# A repository's policy, which it keeps as .github/weft.yml. Every key is optional, and `weft check` checks it.
# A job is named as WORKFLOW_FILE/JOB_ID, with globs. Where several entries name a job, the later wins, key by key.
jobs:
  genai.yml/test:
    needs-leg: {build: [py]}  # each leg waits only for the legs of `build` with the same `py`
    gpus: 1                   # devices of its own; 0 for none. Default: its slot's share
    retries: 1                # further attempts after a failure, a time-out or a lost runner
  "*/build":
    cpus: 8        # these two are set aside on its runner, and not enforced
    memory: 32 GB
    priority: 10   # higher starts first. Default: 0

# The rest is read from the base branch, so that a change cannot excuse itself.
unstable: [genai.yml/test]       # runs and is shown, but never blocks
signatures: ['^MISMATCH (\w+)']  # further failure lines, in RE2. The signature is the groups, or else the match
gate:
  required: ["*/build"]  # has to have run. Default: every job of the runs that there are
  approvals: 1           # reviews that `@weft merge` needs. Default: 0
  merge-method: squash   # or merge, or rebase
