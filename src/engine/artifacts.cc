#include "weft/engine/artifacts.h"

#include <algorithm>

#include "engine/kept_file.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::engine {
namespace {

constexpr int kMostArtifactsOfJob = 1000;

// The name becomes a folder's when artifacts are downloaded.
void CheckArtifactName(const std::string& name) {
  constexpr std::string_view kForbidden = "\"/\\:<>|*?";
  const auto bad = [&](unsigned char c) { return c < ' ' || kForbidden.find(c) != std::string_view::npos; };
  if (!name.empty() && name.size() <= 255 && name != "." && name != ".." && std::ranges::none_of(name, bad)) return;
  throw Error(Error::kInvalid, "'{:.300}' is no artifact name: it takes 1 to 255 bytes, and none of {}", name,
              kForbidden);
}

void CheckReach(const store::Reader& reader, const Grant& grant, model::RunId run) {
  if (run == grant.run || EqualsIgnoreCase(reader.Run(run).repo.value_or("none"), grant.origin.repo)) return;
  throw Error(Error::kDenied, "run {} is not of this job's repository", run);
}

}  // namespace

model::Artifact Artifacts::Add(const Grant& grant, const std::string& name, const Path& file, Existing existing,
                               std::optional<Time> expires_at) {
  CheckArtifactName(name);
  model::Artifact artifact{.run_id = grant.run,
                           .job_id = grant.job,
                           .name = name,
                           .size_in_bytes = static_cast<int64_t>(std::filesystem::file_size(file)),
                           .digest = "sha256:" + Hex(Sha256OfFile(file)),
                           .created_at = Now(),
                           .expires_at = std::min(expires_at.value_or(Time::max()), Now() + settings_.artifacts.age)};
  CommitWithFile(store_, file, [&](store::Writer& writer, const std::string& kept) -> std::vector<std::string> {
    if (writer.CountArtifacts(grant.job) >= kMostArtifactsOfJob) {
      throw Error(Error::kTooLarge, "this job has uploaded the limit of {} artifacts", kMostArtifactsOfJob);
    }
    std::vector<std::string> replaced;
    for (const auto& [other, other_file] : writer.ArtifactsNamed(grant.run, name)) {
      if (other.job_id == grant.job && other.digest == artifact.digest) {
        artifact = other;
        replaced.push_back(kept);
        return replaced;
      }
      if (existing == Existing::kReplace || !writer.IsLatestAttempt(other.job_id)) {
        writer.RemoveArtifact(other.id);
        replaced.push_back(other_file);
      } else if (existing == Existing::kFail) {
        throw Error(
            Error::kConflict,
            "this run has an artifact '{}' already, from '{}'; give each leg a name of its own, or set 'overwrite'",
            name, writer.Job(other.job_id).name);
      }
    }
    artifact.id = writer.AddArtifact({artifact, kept});
    return replaced;
  });
  return artifact;
}

model::Artifact Artifacts::Remove(const Grant& grant, const std::string& name) {
  model::Artifact removed;
  CommitWithFile(store_, {}, [&](store::Writer& writer, const std::string& /*kept*/) {
    std::vector<std::string> files;
    for (const auto& [artifact, file] : writer.ArtifactsNamed(grant.run, name)) {
      writer.RemoveArtifact(artifact.id);
      files.push_back(file);
      removed = artifact;
    }
    if (files.empty()) throw Error(Error::kNotFound, "this run has no artifact '{}'", name);
    return files;
  });
  return removed;
}

std::vector<model::Artifact> Artifacts::List(const Grant& grant, model::RunId run) const {
  const store::Reader reader = store_.Read();
  CheckReach(reader, grant, run);
  std::vector<model::Artifact> artifacts;
  for (const store::StoredArtifact& stored : reader.Artifacts(run)) artifacts.push_back(stored.artifact);
  return artifacts;
}

Path Artifacts::FileOf(const Grant& grant, int64_t id) const {
  const store::Reader reader = store_.Read();
  const store::StoredArtifact stored = reader.Artifact(id);
  CheckReach(reader, grant, stored.artifact.run_id);
  return store_.PathOf(stored.file);
}

}  // namespace weft::engine
