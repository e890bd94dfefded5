#include <algorithm>
#include <set>

#include "runner/builtin/builtin.h"
#include "runner/daemon_client.h"
#include "runner/glob.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/runner/archive.h"

namespace weft::runner {
namespace {

using model::Artifact;

// A lone file's folder, a lone folder itself, the part before the first wildcard, or what several paths share.
Path UploadRoot(const Glob& glob) {
  if (glob.roots().empty()) return "/";
  Path root = glob.roots()[0];
  if (glob.roots().size() == 1 && !std::filesystem::is_directory(root)) return root.parent_path();
  while (!std::ranges::all_of(glob.roots(), [&](const Path& other) { return IsWithin(other, root); }))
    root = root.parent_path();
  return root;
}

std::vector<ArchiveEntry> FilesToUpload(const StepRun& run, const Glob& glob, bool hidden) {
  const Path root = UploadRoot(glob);
  const Glob::Found found = glob.Search({hidden, std::filesystem::weakly_canonical(root)});
  for (const Path& link : found.escaping) {
    run.Warn(
        fmt::format("{} is left out: it is a link that leads to nothing inside {}.", link.string(), root.string()));
  }
  std::vector<ArchiveEntry> entries;
  for (const Path& path : found.paths) {
    if (!std::filesystem::is_regular_file(path)) continue;
    entries.push_back(
        {path.lexically_relative(root), std::filesystem::is_symlink(path) ? std::filesystem::canonical(path) : path});
  }
  return entries;
}

void SendArtifact(StepRun& run, const Inputs& inputs, const std::string& name, const std::vector<ArchiveEntry>& entries,
                  const char* existing) {
  if (run.job.assignment.reproduction)
    return run.Log(fmt::format("'{}' is not uploaded: this job is being reproduced.", name));
  // A secret as short as "1" or "main" is in names by chance.
  if (name.size() >= run.job.reporter.Masked(name).size() + 5)
    inputs.Refuse("name", "holds a secret, which every reader of the run would see");
  const ScratchPath zip(run.job.folders.files);
  const int64_t level = inputs.Number("compression-level", 1);
  if (level > 9) inputs.Refuse("compression-level", "must be 0 to 9");
  WriteZip(zip.path(), entries, static_cast<int>(level), [&] { run.Checkpoint(); });
  const Artifact stored = DaemonClient(run).Upload(
      net::WithQuery(
          "/artifacts",
          {{"name", name}, {"existing", existing}, {"days", std::to_string(inputs.Number("retention-days", 0))}}),
      zip.path());
  run.Log(fmt::format("Uploaded '{}': {}, {}", name, Count(static_cast<int64_t>(entries.size()), "file"),
                      FormatBytes(stored.size_in_bytes)));
  run.outputs = {{"artifact-id", std::to_string(stored.id)},
                 {"artifact-digest", stored.digest.substr(stored.digest.find(':') + 1)},
                 {"artifact-url", fmt::format("{}/api/v1/artifacts/{}/zip", run.job.slot.setup.daemon_url, stored.id)}};
}

// With `keep_zip` it is left in `folder` as it is.
void FetchArtifact(StepRun& run, DaemonClient& daemon, const Artifact& artifact, const Path& folder,
                   bool keep_zip = false) {
  const ScratchPath scratch(run.job.folders.files);
  daemon.Download(fmt::format("/artifacts/{}", artifact.id), scratch.path());
  if (keep_zip) {
    MakeFolders(folder);
    RemoveTree(folder / (artifact.name + ".zip"));
    std::filesystem::copy_file(scratch.path(), folder / (artifact.name + ".zip"));
  }
  const size_t files = keep_zip ? 1 : ExtractZip(scratch.path(), folder, [&] { run.Checkpoint(); });
  run.Log(fmt::format("Downloaded '{}' to {}: {}, {}", artifact.name, folder.string(),
                      Count(static_cast<int64_t>(files), "file"), FormatBytes(artifact.size_in_bytes)));
}

std::vector<Artifact> ChooseArtifacts(const Inputs& inputs, std::vector<Artifact> all) {
  const std::string name = inputs.Text("name");
  const std::vector<std::string> ids = SplitList(inputs.Text("artifact-ids"), ",");
  if (!name.empty() && !ids.empty()) inputs.Refuse("artifact-ids", "does not go with 'name'");
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Artifact& artifact : all) names.push_back(artifact.name);
  std::erase_if(all, [&](const Artifact& artifact) {
    if (!name.empty()) return artifact.name != name;
    if (!ids.empty()) return std::ranges::find(ids, std::to_string(artifact.id)) == ids.end();
    return !MatchesName(inputs.Text("pattern", "*"), artifact.name);
  });
  if (!all.empty() || (name.empty() && ids.empty())) return all;
  std::string advice = DidYouMean(name, names);
  if (advice.empty()) advice = names.empty() ? "; it has none at all" : "; it has " + ListInWords(names, "and", 5);
  throw Error(Error::kNotFound, "the run has no artifact '{}'{}", name.empty() ? inputs.Text("artifact-ids") : name,
              advice);
}

}  // namespace

void UploadArtifact(StepRun& run, const Inputs& inputs) {
  const std::string patterns = inputs.Required("path");
  const std::string if_none = inputs.Text("if-no-files-found", "warn");
  if (if_none != "warn" && if_none != "error" && if_none != "ignore")
    inputs.Refuse("if-no-files-found", "must be warn, error or ignore");
  const bool hidden = inputs.Flag("include-hidden-files", inputs.major() < 3);
  const Glob glob(patterns, run.job.folders.workspace, run.Home());
  const std::vector<ArchiveEntry> entries = FilesToUpload(run, glob, hidden);
  if (entries.empty()) {
    const bool all_hidden = !hidden && !FilesToUpload(run, glob, true).empty();
    const std::string message =
        fmt::format("no files were found at {}, so nothing is uploaded{}", fmt::join(SplitList(patterns, "\n"), ", "),
                    all_hidden ? "; hidden ones need 'include-hidden-files'" : "");
    if (if_none == "error") throw Error(Error::kNotFound, "{}", message);
    return if_none == "warn" ? run.Warn(message) : run.Log(message);
  }
  // It is still kept as a zip file, under the file's name, so that downloading it gives the same file.
  const bool unarchived = !inputs.Flag("archive", true);
  if (unarchived && entries.size() > 1) inputs.Refuse("archive", "can be false for a single file only");
  SendArtifact(run, inputs, unarchived ? Path(entries[0].name).filename().string() : inputs.Text("name", "artifact"),
               entries,
               inputs.Flag("overwrite") ? "replace"
               : inputs.major() < 4     ? "add"
                                        : "fail");
}

void MergeArtifacts(StepRun& run, const Inputs& inputs) {
  DaemonClient daemon(run);
  std::vector<Artifact> parts = daemon.Ask("GET", "/artifacts");
  std::erase_if(parts, [&](const Artifact& part) { return !MatchesName(inputs.Text("pattern", "*"), part.name); });
  if (parts.empty()) throw Error(Error::kNotFound, "no artifact matches '{}'", inputs.Text("pattern", "*"));
  const ScratchPath merged(run.job.folders.files);
  std::set<std::string> names;
  for (const Artifact& part : parts) {
    FetchArtifact(run, daemon, part, inputs.Flag("separate-directories") ? merged.path() / part.name : merged.path());
    names.insert(part.name);
  }
  const std::string name = inputs.Text("name", "merged-artifacts");
  const bool deletes = inputs.Flag("delete-merged") && !run.job.assignment.reproduction;
  SendArtifact(run, inputs, name,
               FilesToUpload(run, Glob(".", merged.path(), merged.path()), inputs.Flag("include-hidden-files")),
               deletes && names.erase(name) > 0 ? "replace" : "fail");
  for (const std::string& part : names) {
    if (deletes) daemon.Ask("DELETE", net::WithQuery("/artifacts", {{"name", part}}));
  }
}

void DownloadArtifact(StepRun& run, const Inputs& inputs) {
  const std::string own = (*run.job.contexts.Find("github"))["repository"].text();
  if (!EqualsIgnoreCase(inputs.Text("repository", own), own)) inputs.Refuse("repository", "must be the run's own");
  DaemonClient daemon(run);
  const std::vector<Artifact> chosen =
      ChooseArtifacts(inputs, daemon.Ask("GET", net::WithQuery("/artifacts", {{"run_id", inputs.Text("run-id")}})));
  const std::string path = inputs.Text("path", inputs.major() == 1 ? inputs.Text("name", ".") : ".");
  const Path folder =
      ((path.starts_with('~') ? Path(run.Home().native() + path.substr(1)) : run.job.folders.workspace / path) / "x")
          .lexically_normal()
          .parent_path();
  const bool together =
      !inputs.Text("name").empty() || inputs.Flag("merge-multiple") || (chosen.size() == 1 && inputs.major() >= 5);
  for (const Artifact& artifact : chosen) {
    FetchArtifact(run, daemon, artifact, together ? folder : folder / artifact.name, inputs.Flag("skip-decompress"));
  }
  if (chosen.empty()) run.Log("No artifact matches, so nothing is downloaded.");
  run.outputs = {{"download-path", folder.native()}};
}

}  // namespace weft::runner
