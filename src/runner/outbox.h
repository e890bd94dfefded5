#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>

#include "weft/base/files.h"
#include "weft/model/job.h"

namespace weft::runner {

// What a runner owes its daemon: the jobs that it has taken, and their reports until they are acknowledged. Reports
// are mostly acknowledged at once, so they go to the disk only when Spool is called.
class Outbox {
 public:
  // Takes up what an earlier process spooled to `file`.
  explicit Outbox(Path file);

  // The daemon's instance that all this is owed to; empty if nothing is owed.
  std::string creditor() const { return jobs_.empty() && reports_.empty() ? "" : instance_; }
  void SetInstance(std::string instance) { instance_ = std::move(instance); }

  // From their assignment until their end is acknowledged.
  const std::set<model::JobId>& jobs() const { return jobs_; }

  // False if it has the job already.
  bool Take(model::JobId job) { return jobs_.insert(job).second; }

  void Add(model::JobId job, std::string message, bool is_last);

  // The next report for this connection, unless too much is on its way already.
  std::optional<std::string> Next();
  void Acknowledge(int count);

  // For a new connection, which gets all the reports again.
  void Rewind();

  // Moves reports from memory to the file, as far as the disk and a limit allow.
  void Spool();

  // Whether jobs should be made to wait.
  bool overflowing() const;

  // Forgets the reports, and the jobs that have ended. For when the creditor is no more.
  void WriteOff();

  // Counts up with each acknowledgement.
  int64_t acknowledged() const { return acknowledged_; }

 private:
  struct Report {
    model::JobId job = 0;
    bool is_last = false;
    size_t size = 0;
    int64_t offset = 0;   // in the file, once it is there
    std::string message;  // until then
  };

  void ReadBack();
  void PopReport();

  const Path path_;
  Descriptor file_;
  int64_t file_size_ = 0;
  std::string instance_;
  std::set<model::JobId> jobs_;
  std::deque<Report> reports_;
  size_t spooled_ = 0;  // these two count from the first report
  size_t sent_ = 0;
  size_t bytes_in_memory_ = 0;
  size_t bytes_on_the_way_ = 0;
  int64_t acknowledged_ = 0;
};

}  // namespace weft::runner
