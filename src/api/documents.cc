#include "api/documents.h"

namespace weft::api {

RunDocument::RunDocument(const Call& call, const model::Run& run)
    : model::Run(run),
      estimated_completed_at(call.engine.ExpectedEnd(run)),
      html_url(fmt::format("{}/runs/{}", call.base_url, run.id)) {}

std::vector<JobDocument> JobDocuments(const Call& call, std::vector<model::Job> jobs) {
  const std::vector<std::optional<Time>> ends = call.engine.Explain(jobs);
  std::vector<JobDocument> documents;
  documents.reserve(jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) documents.push_back({std::move(jobs[i]), ends[i]});
  return documents;
}

std::vector<ArtifactDocument> ArtifactDocuments(const Call& call, const std::vector<store::StoredArtifact>& stored,
                                                const std::string& api_root) {
  std::vector<ArtifactDocument> documents;
  documents.reserve(stored.size());
  for (const auto& [artifact, file] : stored)
    documents.push_back({artifact, false, fmt::format("{}{}/artifacts/{}/zip", call.Origin(), api_root, artifact.id)});
  return documents;
}

}  // namespace weft::api
