#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "weft/model/job.h"

/// What views of history are read from.
namespace weft::store {

/// Many numbers, and the digest of the text that names them.
struct Packed {
  std::string layout;
  std::string numbers;

  /// The bytes are as a little-endian machine has them.
  template <typename T>
  std::vector<T> Unpack() const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(numbers.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), numbers.data(), values.size() * sizeof(T));
    return values;
  }
};
BOOST_DESCRIBE_STRUCT(Packed, (), (layout, numbers))

/// What is stored as Packed.
struct Packing {
  template <typename T>
  Packing(const Json& layout, const std::vector<T>& values)
      : names(DumpJson(layout)), numbers(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)) {}

  std::string Digest() const;

  std::string names;
  std::string numbers;
};

/// The little of a run that a list of commits needs.
struct RunHead {
  model::RunId id = 0;
  std::string path;
  std::string display_title;
  Time created_at;
  bool imported = false;
};
BOOST_DESCRIBE_STRUCT(RunHead, (), (id, path, display_title, created_at, imported))

/// The little of an attempt that a summary needs.
struct JobBrief {
  model::JobId id = 0;
  std::string identity;
  std::string name;
  std::string key;
  std::string labels;  ///< As JSON.
  bool latest = true;
  model::Status status = model::Status::kQueued;
  std::optional<model::Conclusion> conclusion;
  bool continue_on_error = false;
  std::optional<Time> ready_at;
  std::optional<Time> started_at;
  std::optional<Time> completed_at;
};
BOOST_DESCRIBE_STRUCT(JobBrief, (),
                      (id, identity, name, key, labels, latest, status, conclusion, continue_on_error, ready_at,
                       started_at, completed_at))

/// The runs of a branch are those that are not ad hoc.
struct Branch {
  std::string repo;
  std::string name;
  bool with_pulls = false;  ///< Not for the default branch, since forks have one of the same name.
};

struct BranchHead {
  std::string name;
  Time last_run_at;
};
BOOST_DESCRIBE_STRUCT(BranchHead, (), (name, last_run_at))

/// Unfinished jobs that ask for the same labels.
struct Backlog {
  std::vector<std::string> labels;
  int queued = 0;  ///< With their needs met.
  int in_progress = 0;
  std::optional<Time> oldest_ready_at;
};
BOOST_DESCRIBE_STRUCT(Backlog, (), (labels, queued, in_progress, oldest_ready_at))

/// Benchmark results are compared within one of these, or between two that differ in their device.
struct Configuration {
  std::string benchmark;
  std::string mode;
  std::string dtype;
  std::string device;
};
BOOST_DESCRIBE_STRUCT(Configuration, (), (benchmark, mode, dtype, device))

/// One file's results for one configuration.
struct Measurement {
  model::JobId job_id = 0;
  std::string branch;  ///< Empty for an ad hoc run, or a fork's.
  Time created_at;     ///< Of its run.
  std::string title;
  Packed packed;
};

}  // namespace weft::store
