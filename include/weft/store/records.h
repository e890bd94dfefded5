#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/model/access.h"
#include "weft/model/run.h"

/// What only the daemon and its store know of.
namespace weft::store {

enum class Dialect { kNone, kGitHub, kGitea };
constexpr std::array<std::string_view, 3> NamesOf(Dialect /*tag*/) { return {"none", "github", "gitea"}; }

/// What starts a repository's runs, and where they are reported.
struct Link {
  Dialect forge = Dialect::kNone;
  std::string server_url;
  std::string api_url;
  std::string app_id;
  bool webhook = false;
  double poll_seconds = 0;
  bool schedule = false;

  bool polls() const { return poll_seconds > 0; }
  bool triggers() const { return polls() || schedule; }
};
BOOST_DESCRIBE_STRUCT(Link, (), (forge, server_url, api_url, app_id, webhook, poll_seconds, schedule))

struct Repository {
  std::string name;  ///< OWNER/NAME. Names ignore case.
  std::string url;
  std::string credentials;  ///< Sealed.
  bool shared = false;      ///< Other repositories' jobs may read it with these credentials.
  Link link;
  std::string link_secrets;  ///< Sealed.
};
BOOST_DESCRIBE_STRUCT(Repository, (), (name, url, credentials, shared, link, link_secrets))

/// A secret or a variable.
struct Variable {
  std::string repo;
  std::string environment;  ///< Empty: for the whole repository.
  bool secret = false;
  std::string name;
  std::string value;  ///< Sealed, if it is a secret.
  Time updated_at;
};
BOOST_DESCRIBE_STRUCT(Variable, (), (repo, environment, secret, name, value, updated_at))

struct Cache {
  int64_t id = 0;
  std::string space;  ///< Whose it is: a repository's, or one ad hoc run's.
  std::string ref;
  std::string key;
  std::string version;  ///< Tells apart entries of one key with other paths or formats.
  int64_t size_in_bytes = 0;
  std::string file;
  Time created_at;
  Time last_accessed_at;
};
BOOST_DESCRIBE_STRUCT(Cache, (), (id, space, ref, key, version, size_in_bytes, file, created_at, last_accessed_at))

/// What a ref of another repository meant when a run first asked. All its jobs get the same commit.
struct Pin {
  model::RunId run_id = 0;
  std::string repo;
  std::string ref;
  std::string sha;
};
BOOST_DESCRIBE_STRUCT(Pin, (), (run_id, repo, ref, sha))

struct StoredArtifact {
  model::Artifact artifact;
  std::string file;
};

struct RunnerRecord {
  std::string name;
  int passed_elsewhere = 0;  ///< Of the jobs that it failed.
  int jobs = 0;
};
BOOST_DESCRIBE_STRUCT(RunnerRecord, (), (name, passed_elsewhere, jobs))

/// How an elastic pool gets its machines: by Slurm, or else by two shell commands.
struct Launcher {
  bool slurm = false;
  std::vector<std::string> prefix;  ///< Before each of Slurm's commands.
  std::vector<std::string> sbatch_flags;
  std::string start;
  std::string stop;
};
BOOST_DESCRIBE_STRUCT(Launcher, (), (slurm, prefix, sbatch_flags, start, stop))

/// A machine that has been asked for, and not yet given back. It is stored before it is asked for.
struct Allocation {
  std::string name;  ///< Of its runner, and of that one's token.
  std::string pool;
  Launcher launcher;  ///< As it was then, so that it can be stopped whatever the settings say now.
  Time created_at;
  std::string handle;  ///< The last line that the start printed.
  bool ending = false;
  std::string session;  ///< Of the one process that its token serves; empty until that has joined.
};
BOOST_DESCRIBE_STRUCT(Allocation, (), (name, pool, launcher, created_at, handle, ending, session))

struct StoredToken {
  model::Token token;
  std::string hash;
};

/// What a job's log takes in the database.
struct StoredLog {
  model::JobId job = 0;
  int64_t bytes = 0;
  Time last_written_at;
  bool run_ended = false;
};
BOOST_DESCRIBE_STRUCT(StoredLog, (), (job, bytes, last_written_at, run_ended))

/// What a job's steps left for people to read.
struct Notes {
  std::vector<model::Annotation> annotations;
  std::string summary;  ///< Markdown
  model::TestResults tests;

  bool empty() const { return annotations.empty() && summary.empty() && tests.empty(); }
};
BOOST_DESCRIBE_STRUCT(Notes, (), (annotations, summary, tests))

struct UnjudgedRun {
  model::RunId id = 0;
  int64_t unjudged = 0;  ///< Changes.
};
BOOST_DESCRIBE_STRUCT(UnjudgedRun, (), (id, unjudged))

/// One that passed, failed or timed out.
struct Attempt {
  model::JobId id = 0;
  std::string identity;
  bool passed = false;
};
BOOST_DESCRIBE_STRUCT(Attempt, (), (id, identity, passed))

/// The scheduler's own parts of a run.
struct RunInternals {
  std::string spec;
  std::string state;
};
BOOST_DESCRIBE_STRUCT(RunInternals, (), (spec, state))

}  // namespace weft::store
