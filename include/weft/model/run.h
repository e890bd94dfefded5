#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/model/job.h"

namespace weft::model {

/// A run's jobs by state. Each job's latest attempt is in exactly one.
struct Counts {
  int queued = 0;
  int in_progress = 0;
  int success = 0;
  int failure = 0;
  int cancelled = 0;
  int skipped = 0;
  int timed_out = 0;

  bool operator==(const Counts& other) const = default;
  int& For(const Job& job);
  int completed() const { return success + failure + cancelled + skipped + timed_out; }
  int total() const { return queued + in_progress + completed(); }
};
BOOST_DESCRIBE_STRUCT(Counts, (), (queued, in_progress, success, failure, cancelled, skipped, timed_out))

struct Run {
  RunId id = 0;
  std::string name;
  std::string display_title;
  std::string path;  ///< The workflow's file name.
  std::string event;
  std::optional<std::string> repo;
  std::optional<std::string> head_sha;
  std::optional<std::string> head_branch;
  std::optional<std::string> base_branch;  ///< Of a pull request.
  std::optional<std::string> base_sha;     ///< The tip of that which the head was merged with for this run.
  int run_number = 1;                      ///< Among the runs of this repository and path.
  int run_attempt = 1;
  Status status = Status::kQueued;
  std::optional<Conclusion> conclusion;
  std::string reason;  ///< Why it waits, was cancelled, or failed without a job that did.
  bool ad_hoc = false;
  Counts counts;
  Time created_at;
  std::optional<Time> completed_at;
};
BOOST_DESCRIBE_STRUCT(Run, (),
                      (id, name, display_title, path, event, repo, head_sha, head_branch, base_branch, base_sha,
                       run_number, run_attempt, status, conclusion, reason, ad_hoc, counts, created_at, completed_at))

/// Where a workflow file came from.
struct Origin {
  std::string repo;  ///< Empty for a run without a repository.
  std::string ref;
  std::string sha;
  std::string path;    ///< In the repository.
  std::string digest;  ///< Of its text, which is stored under this name.
};
BOOST_DESCRIBE_STRUCT(Origin, (), (repo, ref, sha, path, digest))

/// A run of a bare commit has no ref. Its id stands in, so that groups and keys built from the ref still differ.
inline const std::string& RefOf(const Origin& origin) { return origin.ref.empty() ? origin.sha : origin.ref; }

inline std::string WorkflowRef(const Origin& origin) { return origin.repo + "/" + origin.path + "@" + RefOf(origin); }

/// The part of a workflow to run. Empty lists select all.
struct Selection {
  std::vector<std::string> jobs;    ///< Job ids. The jobs that they need run too.
  std::vector<std::string> matrix;  ///< "AXIS=VALUE". A leg passes if each of its axes named here has a named value.
};
BOOST_DESCRIBE_STRUCT(Selection, (), (jobs, matrix))

struct Runner {
  std::string name;
  std::vector<std::string> labels;
  int slots = 0;
  int busy = 0;
  std::string status;  ///< "online" or "offline"
  std::string paused;  ///< Why it takes no jobs, as in "it is draining"; or empty.
  std::vector<std::string> gpus;
  double cpus = 0;
  int64_t memory_bytes = 0;
  std::string flag;  ///< A sentence on why it is suspect; or empty.
};
BOOST_DESCRIBE_STRUCT(Runner, (), (name, labels, slots, busy, status, paused, gpus, cpus, memory_bytes, flag))

/// What a machine has to share among its jobs.
struct Hardware {
  std::vector<std::string> gpus;
  double cpus = 0;
  int64_t memory_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(Hardware, (), (gpus, cpus, memory_bytes))

/// A zip file that a job uploaded.
struct Artifact {
  int64_t id = 0;
  RunId run_id = 0;
  JobId job_id = 0;
  std::string name;
  int64_t size_in_bytes = 0;
  std::string digest;  ///< "sha256:HEX"
  Time created_at;
  Time expires_at;
};
BOOST_DESCRIBE_STRUCT(Artifact, (), (id, run_id, job_id, name, size_in_bytes, digest, created_at, expires_at))

}  // namespace weft::model
