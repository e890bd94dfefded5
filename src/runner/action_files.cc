#include "runner/action_files.h"

#include "runner/source_tree.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

using workflow::Uses;

// A slot keeps a tree for each ref, and resets it for each job: an action may write into its own folder.
Path FetchRepository(Job& job, model::Origin& origin, const std::function<Urge()>& urge) {
  // No '%' may be in the name: scripts put it into formats and URLs.
  Path folder = job.folders.actions / origin.repo /
                ReplaceAll(net::EncodeComponent(origin.ref.empty() ? "commit+" : origin.ref), "%", "+");
  if (!IsWithin(folder, job.folders.actions)) throw Error(Error::kInvalid, "'{}' is no repository", origin.repo);
  const auto fetched = job.fetched_repositories.find(folder);
  if (fetched != job.fetched_repositories.end()) {
    origin.sha = fetched->second;
    return folder;
  }
  DaemonClient daemon(job, urge);
  if (!std::filesystem::exists(folder)) job.reporter.Log(fmt::format("Fetching {}@{}", origin.repo, origin.ref));
  if (origin.sha.empty())
    origin.sha = daemon.Ask("POST", "/pin", protocol::SourceRequest{origin.repo, origin.ref}).at("sha");
  MakeFolders(folder);
  FillTree(job, daemon, folder, {origin.repo, origin.sha}, {});
  std::filesystem::last_write_time(folder, std::filesystem::file_time_type::clock::now());  // for retention
  job.reporter.Log(fmt::format("Using {}@{} at {}", origin.repo, origin.ref, origin.sha));
  job.fetched_repositories[folder] = origin.sha;
  return folder;
}

std::shared_ptr<const workflow::Action> ReadMetadata(Job& job, const LoadedAction& action, const Uses& uses) {
  const std::string shown = uses.kind == Uses::kRemote ? uses.node->text() : uses.path;
  for (const char* name : {"action.yml", "action.yaml", "Dockerfile", "dockerfile"}) {
    const Path file = action.folder / name;
    if (!std::filesystem::is_regular_file(file)) continue;
    // Steps point into what was parsed, and an earlier step may have rewritten the file.
    const std::string text =
        file.has_extension() ? workflow::ReadYamlBytes(file) : fmt::format("runs: {{using: docker, image: {}}}", name);
    auto& parsed = job.parsed_actions[{file, text}];
    if (!parsed) parsed = workflow::ReadAction((Path(shown) / name).lexically_normal(), text);
    return parsed;
  }
  const bool unchecked_out = action.local && std::filesystem::is_empty(job.folders.workspace);
  throw Error(Error::kNotFound, "there is no action.yml or Dockerfile there{}",
              unchecked_out ? "; run actions/checkout first" : "");
}

}  // namespace

LoadedAction LoadAction(const Scope& scope, const Uses& uses, const std::function<Urge()>& urge) {
  Job& job = scope.job;
  LoadedAction action{.origin = scope.origin, .local = uses.kind == Uses::kLocal};
  if (uses.kind == Uses::kRemote) action.origin = {uses.repository, uses.ref};
  const std::lock_guard lock(job.actions_mutex);
  try {
    const Path root = action.local ? job.folders.workspace : FetchRepository(job, action.origin, urge);
    action.folder = (root / uses.path / ".").lexically_normal().parent_path();
    if (!IsWithin(action.folder, action.local ? root.parent_path() : root))
      throw Error(Error::kInvalid, "the path leaves its repository");
    action.metadata = ReadMetadata(job, action, uses);
  } catch (const workflow::InvalidFile&) {
    throw;
  } catch (const Error& error) {
    uses.node->Fail(fmt::format("cannot use the action '{}': {}", uses.node->text(), error.what()));
  }
  return action;
}

}  // namespace weft::runner
