#include "runner/builtin/builtin.h"
#include "runner/daemon_client.h"
#include "runner/glob.h"
#include "runner/step_lifecycle.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/runner/archive.h"

namespace weft::runner {
namespace {

struct CacheEntry {
  std::string key;
  std::string patterns;
  std::string version;  // entries of other paths are kept apart
};

CacheEntry EntryOf(const StepRun& run, const Inputs& inputs) {
  const std::string patterns = inputs.Required("path");
  // Each slot has its own folders, and an entry has to serve them all.
  const std::string portable = ReplaceAll(ReplaceAll(patterns, run.job.folders.root.native(), "JOB"),
                                          run.job.slot.setup.settings.tool_cache, "TOOLS");
  return {inputs.Required("key"), patterns,
          "weft-" + Hex(Sha256(fmt::format("{}", fmt::join(SplitList(portable, "\n"), "\n"))))};
}

// A cache only saves time, so trouble with it is a warning. A key that cannot be one is the workflow's fault.
template <typename Work>
void Leniently(StepRun& run, const char* action, Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() == Error::kInvalid) throw;
    run.Warn(fmt::format("The cache was not {}: {}", action, error.what()));
  }
}

// Returns the key that matched; empty if none did.
std::string Restore(StepRun& run, const Inputs& inputs, const CacheEntry& entry) {
  protocol::CacheQuery query{entry.version, SplitList(inputs.Text("restore-keys"), "\n")};
  query.keys.insert(query.keys.begin(), entry.key);
  std::string matched;
  Leniently(run, "restored", [&] {
    DaemonClient daemon(run);
    const std::optional<protocol::CacheHit> hit =
        daemon.Ask("POST", "/cache/lookup", query).get<std::optional<protocol::CacheHit>>();
    if (!hit) return run.Log(fmt::format("The cache has nothing for {}", fmt::join(query.keys, ", ")));
    const bool wanted = !inputs.Flag("lookup-only");
    if (wanted) {
      const ScratchPath archive(run.job.folders.files);
      daemon.Download(fmt::format("/cache/{}", hit->id), archive.path());
      ExtractTarball(archive.path(), Glob(entry.patterns, run.job.folders.workspace, run.Home()).roots(),
                     [&] { run.Checkpoint(); });
    }
    run.Log(fmt::format("{} the cache entry '{}': {}", wanted ? "Restored" : "Found", hit->key,
                        FormatBytes(hit->size_in_bytes)));
    matched = hit->key;
  });
  if (matched.empty() && inputs.Flag("fail-on-cache-miss")) {
    throw Error(Error::kNotFound, "the cache has no entry '{}', and 'fail-on-cache-miss' is set", entry.key);
  }
  run.outputs = {{"cache-primary-key", entry.key}};
  if (!matched.empty())
    run.outputs.Merge({{"cache-hit", matched == entry.key ? "true" : "false"}, {"cache-matched-key", matched}});
  return matched;
}

void Save(StepRun& run, const CacheEntry& entry) {
  if (run.job.assignment.reproduction) return run.Log("The cache is not saved: this job is being reproduced.");
  Leniently(run, "saved", [&] {
    const Glob glob(entry.patterns, run.job.folders.workspace, run.Home());
    std::vector<ArchiveEntry> files;
    for (size_t i = 0; i < glob.roots().size(); ++i) {
      const Path& root = glob.roots()[i];
      for (const Path& path : glob.SearchRoot(root, {}).paths) {
        files.push_back({fmt::format("{}{}", i, path.native().substr(root.native().size())), path});
      }
    }
    if (files.empty()) throw Error(Error::kNotFound, "none of its paths exists");
    const ScratchPath archive(run.job.folders.files);
    WriteTarball(archive.path(), files, [&] { run.Checkpoint(); });
    try {
      DaemonClient(run).Upload(net::WithQuery("/cache", {{"key", entry.key}, {"version", entry.version}}),
                               archive.path());
      run.Log(fmt::format("Saved the cache entry '{}': {}", entry.key,
                          FormatBytes(static_cast<int64_t>(std::filesystem::file_size(archive.path())))));
    } catch (const Error& error) {
      if (error.kind() != Error::kConflict) throw;
      run.Log(fmt::format("Not saved: {}", error.what()));  // legs that share a key race as a matter of course
    }
  });
}

}  // namespace

void RestoreCache(StepRun& run, const Inputs& inputs) { Restore(run, inputs, EntryOf(run, inputs)); }
void SaveCache(StepRun& run, const Inputs& inputs) { Save(run, EntryOf(run, inputs)); }

void RestoreAndSaveCache(StepRun& run, const Inputs& inputs) {
  const CacheEntry entry = EntryOf(run, inputs);
  if (Restore(run, inputs, entry) == entry.key) return;
  const std::lock_guard lock(run.job.mutex);
  run.job.post_steps.push_back({.scope = run.scope,
                                .step = run.step,
                                .name = "Post " + DefaultStepName(*run.step),
                                .only_on_success = true,
                                .run = [entry](StepRun& post) { Save(post, entry); }});
}

}  // namespace weft::runner
