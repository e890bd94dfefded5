# The daemon's settings, each with its default:  weft serve --config settings.yml

# --- Addresses

# The address that users and jobs reach the daemon at, if that is not the one it listens on, as behind a proxy.
public_url: ""

# What jobs see as GITHUB_SERVER_URL. Actions that bundle GitHub's artifact client refuse to run under any other.
server_url: https://github.com

# Where `uses: OWNER/NAME@REF` and other unregistered repositories come from: a git URL or an absolute folder, with
# OWNER/NAME below it. Every job can read whatever credentials in this URL can.
actions_url: https://github.com

# --- Who hears

# Lets anyone who can reach the daemon read, without a token, all that the role `read` may: logs and artifacts too.
public_read: false

# Each `url` gets a POST for every run that ends, or for those that its lists of globs admit. With `secret_file`, which
# may be relative to this file, it is signed as GitHub's are. Example:
#   webhooks:
#     - {url: https://chat.example.com/hook, secret_file: hook.secret, repos: team/*, branches: main, conclusions: failure}
webhooks: []

# --- Patience

# After this much silence from a runner, its jobs count as lost and fail.
runner_timeout_seconds: 60

# How long a cancelled job may spend on clean-up steps before it is killed, unless it sets `cancel-timeout-minutes`.
cancel_timeout_seconds: 300

# A job that is ready, and that no runner takes for this long, fails.
queue_timeout_hours: 24

# A run that waits and holds no slot gains a point of priority in this time.
ageing_minutes: 10

# `@weft merge` gives up after waiting this long for jobs, approvals or the forge.
merge_timeout_hours: 24

# --- Pools

# Groups of runners, and how to start more of them on demand. docs/pools.md has every key. Example:
#   pools:
#     x86: {labels: [linux.24xlarge], runners: [epyc-*, xeon-*]}
#     gpu: {labels: [linux.g5.4xlarge.nvidia.gpu], engine: slurm, partition: a100, gpus: 4, max: 6}
pools: {}

# --- Limits. What is past one is refused, with the setting's name. GitHub's own is in brackets.

max_file_mb: 4                # a workflow or action.yml [0.5]
max_yaml_depth: 64
max_yaml_values: 250000       # with aliases written out
max_expression_length: 21000  # [21000]
max_expression_depth: 50      # [50]
max_value_mb: 16              # a string that an expression builds. All legs of a run may hold twice that
max_legs: 100000              # in a run [256 in a matrix]
max_outputs_mb: 4             # a job's outputs together [1]
max_log_gb: 4                 # a job's log, before compression. Past it, only the end of each step is kept
max_upload_gb: 50             # an artifact or a cache entry
max_request_mb: 8             # the body of any other request
max_connections: 16384        # of clients, runners and jobs together
idle_timeout_seconds: 60      # for a request's head to arrive, and for a transfer to make progress
max_failed_logins: 20         # from one address in a minute. Its wrong tokens then get 429; right ones still work

# --- Retention. The oldest go first. Conclusions and timings stay for good, as does all of an unfinished run.

log_days: 90
logs_gb: 100        # compressed
artifact_days: 90   # a step's `retention-days` may shorten it
artifacts_gb: 500
cache_idle_days: 7
cache_gb: 10        # for each repository
mirror_idle_days: 14  # for actions, submodules and other repositories that are not registered
audit_days: 400
sweep_seconds: 3600  # how often these are applied
