#pragma once

#include <map>
#include <string>
#include <vector>

#include "weft/base/files.h"
#include "weft/model/run.h"

namespace weft::history {

struct GitHubJob {
  int64_t id = 0;
  model::Job job;  // what GitHub says of it, without its steps
  std::string failed_step;
  int64_t steps_offset = 0;
  size_t steps_size = 0;
};

struct GitHubRun {
  model::Run run;  // its path and title may be empty
  bool unfinished = false;
  std::vector<GitHubJob> jobs;
};

// A file of GitHub's job objects, read and checked whole. The steps, which are most of it, wait on disk.
class GitHubJobs {
 public:
  // Throws for the first bad record, by its place in the file that users know as `name`.
  GitHubJobs(const Path& file, const std::string& name, const Path& scratch_folder);

  std::string StepsOf(const GitHubJob& job) const;  // packed

  std::map<int64_t, GitHubRun> runs;  // by GitHub's id

 private:
  ScratchPath steps_path_;
  Descriptor steps_;
};

}  // namespace weft::history
