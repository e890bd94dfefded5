#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/call.h"

// Runs, jobs and artifacts as the API gives them.
namespace weft::api {

struct RunDocument : model::Run {
  RunDocument() = default;
  RunDocument(const Call& call, const model::Run& run);

  std::optional<Time> estimated_completed_at;
  std::string html_url;
};
BOOST_DESCRIBE_STRUCT(RunDocument, (model::Run), (estimated_completed_at, html_url))

struct JobDocument : model::Job {
  std::optional<Time> estimated_completed_at;
};
BOOST_DESCRIBE_STRUCT(JobDocument, (model::Job), (estimated_completed_at))

// With the reasons of those that wait.
std::vector<JobDocument> JobDocuments(const Call& call, std::vector<model::Job> jobs);

struct ArtifactDocument : model::Artifact {
  bool expired = false;
  std::string archive_download_url;
};
BOOST_DESCRIBE_STRUCT(ArtifactDocument, (model::Artifact), (expired, archive_download_url))

std::vector<ArtifactDocument> ArtifactDocuments(const Call& call, const std::vector<store::StoredArtifact>& stored,
                                                const std::string& api_root);

struct Changes {
  int64_t revision = 0;
  RunDocument run;
  std::vector<JobDocument> jobs;
  std::vector<model::JobId> removed;
};
BOOST_DESCRIBE_STRUCT(Changes, (), (revision, run, jobs, removed))

}  // namespace weft::api
