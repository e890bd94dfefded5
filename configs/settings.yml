# The daemon's settings, each with its default:  weft serve --config settings.yml

# After this much silence from a runner, its jobs count as lost and fail.
runner_timeout_seconds: 60

# How long a cancelled job may spend on clean-up steps before it is killed, unless it sets `cancel-timeout-minutes`.
cancel_timeout_seconds: 300

# The address that users and jobs reach the daemon at, if that is not the one it listens on, as behind a proxy.
public_url: ""

# What jobs see as GITHUB_SERVER_URL. Actions that bundle GitHub's artifact client refuse to run under any other.
server_url: https://github.com

# Where `uses: OWNER/NAME@REF` and other unregistered repositories come from: a git URL or an absolute folder, with
# OWNER/NAME below it. Every job can read whatever credentials in this URL can.
actions_url: https://github.com

# The largest single artifact or cache entry.
max_upload_gb: 50

# Each repository's cache. Past this size, or after this long unused, the least recently used entries are dropped.
cache_gb: 10
cache_idle_days: 7
