# A runner's settings, each with its default:  weft runner --config runner.yml
# Relative paths start from this file's folder.

# More of the runner's own variables to pass on to jobs; names may be globs. These always are:
#   PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ TMPDIR XDG_RUNTIME_DIR LD_LIBRARY_PATH
#   CUDA_* CUDNN_* NVIDIA_VISIBLE_DEVICES NVIDIA_DRIVER_CAPABILITIES ROCM_* ROCR_* HIP_*
#   HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY (in either case) SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
# No WEFT_* variable ever is.
pass_env: []

# Variables to set for every job, in containers too. Example: {CCACHE_DIR: /var/cache/ccache}
env: {}

# The Node.js for each `runs.using`. Any other uses the `node` in the runner's PATH.
# Example: {node20: /opt/node20/bin/node, node24: /opt/node24/bin/node}
node: {}

# RUNNER_TOOL_CACHE, where setup-* actions keep what they download. Empty: `tools` in the work folder.
tool_cache: ""

# `docker`, `podman` or a path. Empty: the first of the two that answers.
container_engine: ""

# Mounted into job containers and Docker actions. Example: ["/datasets:/datasets:ro"]
container_mounts: []

# Programs to run on this machine before and after each job, with the job's GITHUB_* variables. Each shows as a step,
# and fails the job if it fails.
before_job: ""
after_job: ""

# Files and folders to hide from jobs, such as a daemon's --data or its backups. Jobs then have no sudo or containers.
hide: []

# What jobs under --sandbox see besides the system's folders. They are read-only unless they end in `:rw`.
# Example: [/datasets, "/var/cache/ccache:rw"]
sandbox_mounts: []

# Checkouts are kept warm between jobs until they have been unused for this long, or all together pass this size.
work_tree_days: 14
work_trees_gb: 100
