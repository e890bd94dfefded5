#include "store/migrations.h"

#include <array>

namespace weft::store {
namespace {

// The format's version is the number of these that have run. One that a release has shipped never changes.
// Times are milliseconds since 1970. A column has the name of its member in `model` or store/records.h.
constexpr std::array kMigrations = {R"sql(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  display_title TEXT NOT NULL,
  path TEXT NOT NULL,
  event TEXT NOT NULL,
  repo TEXT COLLATE NOCASE,
  head_sha TEXT,
  head_branch TEXT,
  base_branch TEXT,
  base_sha TEXT,
  run_number INTEGER NOT NULL,
  run_attempt INTEGER NOT NULL,
  status TEXT NOT NULL,
  conclusion TEXT,
  reason TEXT NOT NULL,
  ad_hoc INTEGER NOT NULL,
  counts TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  completed_at INTEGER,
  idempotency_key TEXT,
  revision INTEGER NOT NULL DEFAULT 0,
  unjudged INTEGER NOT NULL DEFAULT 0,  -- changes that have not yet led to diagnoses and reports
  state TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE UNIQUE INDEX runs_by_key ON runs (idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX runs_by_workflow ON runs (repo, path, run_number);
CREATE INDEX runs_by_repo ON runs (repo);
CREATE INDEX runs_by_commit ON runs (head_sha);
CREATE INDEX unjudged_runs ON runs (id) WHERE unjudged > 0;
CREATE INDEX unfinished_runs ON runs (id) WHERE completed_at IS NULL;

-- Apart from `runs`, whose rows are rewritten whenever a job moves.
CREATE TABLE run_specs (run_id INTEGER PRIMARY KEY, spec TEXT NOT NULL) STRICT;
CREATE TABLE workflow_texts (digest TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT;

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL,
  place TEXT NOT NULL,
  latest INTEGER NOT NULL,
  call INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  name TEXT NOT NULL,
  key TEXT NOT NULL,
  path TEXT NOT NULL,
  identity TEXT NOT NULL,
  matrix TEXT NOT NULL,
  labels TEXT NOT NULL,
  status TEXT NOT NULL,
  conclusion TEXT,
  reason TEXT NOT NULL,
  continue_on_error INTEGER NOT NULL,
  run_attempt INTEGER NOT NULL,
  runner_name TEXT,
  gpus TEXT NOT NULL,
  waited_for INTEGER,
  created_at INTEGER NOT NULL,
  ready_at INTEGER,
  started_at INTEGER,
  completed_at INTEGER,
  log_lines INTEGER NOT NULL,
  runner_token TEXT NOT NULL,
  state TEXT NOT NULL,
  steps TEXT NOT NULL,
  plan TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_place ON jobs (run_id, call, latest, place);
CREATE INDEX replaced_jobs ON jobs (completed_at) WHERE latest = 0;
CREATE INDEX failed_jobs ON jobs (run_id) WHERE conclusion IN ('failure', 'timed_out');
CREATE INDEX jobs_by_revision ON jobs (run_id, revision);

CREATE TABLE log_chunks (
  job_id INTEGER NOT NULL,
  first_line INTEGER NOT NULL,
  lines INTEGER NOT NULL,
  times TEXT NOT NULL,
  frame BLOB NOT NULL,
  PRIMARY KEY (job_id, first_line)
) STRICT;
CREATE TABLE notes (job_id INTEGER PRIMARY KEY, annotations TEXT NOT NULL, summary TEXT NOT NULL) STRICT;

CREATE TABLE artifacts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id INTEGER NOT NULL,
  job_id INTEGER NOT NULL,
  name TEXT NOT NULL,
  size_in_bytes INTEGER NOT NULL,
  digest TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  file TEXT NOT NULL
) STRICT;
CREATE INDEX artifacts_by_run ON artifacts (run_id, name);
CREATE INDEX artifacts_by_job ON artifacts (job_id);

CREATE TABLE caches (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  space TEXT NOT NULL,
  ref TEXT NOT NULL,
  key TEXT NOT NULL,
  version TEXT NOT NULL,
  size_in_bytes INTEGER NOT NULL,
  file TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  last_accessed_at INTEGER NOT NULL,
  UNIQUE (space, ref, version, key)
) STRICT;

CREATE TABLE repositories (
  name TEXT PRIMARY KEY COLLATE NOCASE,
  url TEXT NOT NULL,
  credentials TEXT NOT NULL,
  shared INTEGER NOT NULL,
  link TEXT NOT NULL,
  link_secrets TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE variables (
  repo TEXT NOT NULL COLLATE NOCASE,
  environment TEXT NOT NULL COLLATE NOCASE,
  secret INTEGER NOT NULL,
  name TEXT NOT NULL COLLATE NOCASE,
  value TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  PRIMARY KEY (repo, environment, secret, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE pins (
  run_id INTEGER NOT NULL,
  repo TEXT NOT NULL COLLATE NOCASE,
  ref TEXT NOT NULL,
  sha TEXT NOT NULL,
  PRIMARY KEY (repo, ref, run_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE drained_runners (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE tokens (
  name TEXT PRIMARY KEY COLLATE NOCASE,
  role TEXT NOT NULL,
  repo TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  hash TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
  id INTEGER PRIMARY KEY,
  created_at INTEGER NOT NULL,
  token TEXT NOT NULL COLLATE NOCASE,
  address TEXT NOT NULL,
  action TEXT NOT NULL,
  outcome TEXT NOT NULL
) STRICT;

-- With those of their jobs' and runs' columns that they are looked up by.
CREATE TABLE diagnoses (
  job_id INTEGER PRIMARY KEY,
  repo TEXT NOT NULL COLLATE NOCASE,
  sha TEXT NOT NULL,
  base_sha TEXT NOT NULL,
  identity TEXT NOT NULL,
  name TEXT NOT NULL,
  completed_at INTEGER NOT NULL,
  gave_verdict INTEGER NOT NULL,
  rules TEXT NOT NULL,
  passed_job INTEGER
) STRICT;
CREATE INDEX unflipped_diagnoses ON diagnoses (sha) WHERE passed_job IS NULL;
CREATE INDEX flips ON diagnoses (repo, completed_at) WHERE passed_job NOT NULL;

CREATE TABLE findings (
  job_id INTEGER NOT NULL,
  signature TEXT NOT NULL,
  generic INTEGER NOT NULL,
  line INTEGER NOT NULL,
  text TEXT NOT NULL,
  minor INTEGER NOT NULL,
  flipped_at INTEGER  -- when the job failed, once it has also passed
) STRICT;
CREATE INDEX findings_by_job ON findings (job_id);
CREATE INDEX flipped_findings ON findings (signature, flipped_at) WHERE flipped_at NOT NULL;

CREATE TABLE incidents (
  id INTEGER PRIMARY KEY,
  repo TEXT NOT NULL COLLATE NOCASE,
  title TEXT NOT NULL,
  blocking INTEGER NOT NULL,
  url TEXT NOT NULL,
  issue INTEGER,
  opened_by TEXT NOT NULL,
  opened_at INTEGER NOT NULL,
  closed_at INTEGER
) STRICT;

CREATE TABLE marks (
  repo TEXT NOT NULL COLLATE NOCASE,
  job TEXT NOT NULL,
  reason TEXT NOT NULL,
  marked_by TEXT NOT NULL,
  marked_at INTEGER NOT NULL,
  PRIMARY KEY (repo, job)
) STRICT, WITHOUT ROWID;

CREATE TABLE letters (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  repo TEXT NOT NULL COLLATE NOCASE,
  tray TEXT NOT NULL,
  key TEXT NOT NULL,
  subject TEXT NOT NULL,
  sha TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  begun INTEGER NOT NULL,
  done INTEGER NOT NULL,
  body TEXT NOT NULL,
  UNIQUE (repo, tray, key)
) STRICT;
CREATE INDEX open_letters ON letters (repo, tray, sha) WHERE NOT done;

CREATE TABLE sightings (
  repo TEXT NOT NULL COLLATE NOCASE,
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  rewrites INTEGER NOT NULL,
  PRIMARY KEY (repo, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE pulls (
  repo TEXT NOT NULL COLLATE NOCASE,
  number INTEGER NOT NULL,
  open INTEGER NOT NULL,
  fork INTEGER NOT NULL,
  head_sha TEXT NOT NULL,
  head_branch TEXT NOT NULL,
  base_branch TEXT NOT NULL,
  updated_at INTEGER NOT NULL,
  head_since INTEGER NOT NULL,
  seen_at INTEGER NOT NULL,
  approved_sha TEXT NOT NULL,
  hold TEXT NOT NULL,
  comment_id INTEGER NOT NULL,
  comment_digest TEXT NOT NULL,
  document TEXT NOT NULL,
  PRIMARY KEY (repo, number)
) STRICT;
CREATE INDEX pulls_by_head ON pulls (head_sha);
CREATE INDEX open_pulls ON pulls (repo) WHERE open;

CREATE TABLE merges (
  repo TEXT NOT NULL COLLATE NOCASE,
  number INTEGER NOT NULL,
  comment_id INTEGER NOT NULL,
  asked_by TEXT NOT NULL,
  asked_at INTEGER NOT NULL,
  forced_for TEXT NOT NULL,
  trunk TEXT NOT NULL,
  parts TEXT NOT NULL,
  waiting TEXT NOT NULL,
  cleared INTEGER NOT NULL,
  landing TEXT NOT NULL,
  PRIMARY KEY (repo, number)
) STRICT;

CREATE TABLE due_reports (
  serial INTEGER PRIMARY KEY AUTOINCREMENT,
  repo TEXT NOT NULL COLLATE NOCASE,
  sha TEXT NOT NULL,
  urgency TEXT NOT NULL,
  since INTEGER NOT NULL,
  UNIQUE (repo, sha)
) STRICT;

CREATE TABLE statuses (
  repo TEXT NOT NULL COLLATE NOCASE,
  sha TEXT NOT NULL,
  context TEXT NOT NULL,
  state TEXT NOT NULL,
  description TEXT NOT NULL,
  target_url TEXT NOT NULL,
  PRIMARY KEY (repo, sha, context)
) STRICT, WITHOUT ROWID;
)sql"};

}  // namespace

std::span<const char* const> Migrations() { return kMigrations; }

size_t CheckFormat(Connection& connection, size_t newest) {
  const size_t version = connection.Query("PRAGMA user_version").First<size_t>().value();
  if (version <= newest) return version;
  throw Error(Error::kInvalid, "the data is in format {}, and this Weft reads up to format {}: upgrade Weft", version,
              newest);
}

void Migrate(Connection& connection, std::span<const char* const> migrations) {
  const size_t version = CheckFormat(connection, migrations.size());
  if (version == migrations.size()) return;
  try {
    connection.RunScript(fmt::format("BEGIN; {} PRAGMA user_version = {}; COMMIT",
                                     fmt::join(migrations.subspan(version), ""), migrations.size()));
  } catch (const Error& error) {
    if (connection.InTransaction()) connection.RunScript("ROLLBACK");
    throw Error(error.kind(), "cannot bring the data from format {} to {}, so it is left as it was: {}", version,
                migrations.size(), error.what());
  }
}

}  // namespace weft::store
