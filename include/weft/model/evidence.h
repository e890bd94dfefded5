#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/model/identity.h"
#include "weft/model/job.h"

/// What a commit is judged by.
namespace weft::model {

/// The little of a job that a verdict needs.
struct Result {
  JobId id = 0;
  std::string name;
  std::string key;
  std::string path;
  std::string identity;
  std::optional<Conclusion> conclusion;
  std::string reason;
  bool continue_on_error = false;
  std::optional<Time> ready_at;
};
BOOST_DESCRIBE_STRUCT(Result, (), (id, name, key, path, identity, conclusion, reason, continue_on_error, ready_at))

/// Whether it was cancelled by `fail-fast`, or skipped because a job before it failed or was cancelled.
bool WasCutOff(const Result& job);

/// One thing that went wrong in a job.
struct Finding {
  std::string signature;  ///< The same on every commit where the same thing goes wrong.
  bool generic = false;   ///< It names no test or specific error, and so can excuse nothing.
  int64_t line = 0;       ///< Of the log, from 0.
  std::string text;       ///< That line.
  bool minor = false;     ///< Such as an exit code: it has to be excused too, but is not enough to go by.
};
BOOST_DESCRIBE_STRUCT(Finding, (), (signature, generic, line, text, minor))

/// What was read from a job that failed or timed out.
struct Diagnosis {
  bool gave_verdict = true;  ///< False if it could not start, or lost its runner.
  std::string rules;         ///< A digest of the repository's own rules at that time.
  std::vector<Finding> findings;
};

/// A job that both failed and passed on the same code.
struct Flip {
  JobId job_id = 0;
  JobId passed_job = 0;
  std::string sha;
  std::string identity;
};
BOOST_DESCRIBE_STRUCT(Flip, (), (job_id, passed_job, sha, identity))

/// How often a job, or a signature, has done so.
struct Flakiness {
  std::string name;
  int flips = 0;  ///< Failures on code that also passed.
  int commits = 0;
  JobId last_job_id = 0;
  Time last_at;
};
BOOST_DESCRIBE_STRUCT(Flakiness, (), (name, flips, commits, last_job_id, last_at))

struct Incident {
  int64_t id = 0;
  std::string repo;
  std::string title;
  bool blocking = false;
  std::string url;
  std::optional<int64_t> issue;  ///< Its number, if it is one of the forge's.
  std::string opened_by;
  Time opened_at;
  std::optional<Time> closed_at;
};
BOOST_DESCRIBE_STRUCT(Incident, (), (id, repo, title, blocking, url, issue, opened_by, opened_at, closed_at))

/// A maintainer's word that a job is unstable.
struct Mark {
  std::string repo;
  std::string job;  ///< A glob over WORKFLOW_FILE/JOB_ID, or one leg's identity.
  std::string reason;
  std::string marked_by;
  Time marked_at;
};
BOOST_DESCRIBE_STRUCT(Mark, (), (repo, job, reason, marked_by, marked_at))

}  // namespace weft::model
