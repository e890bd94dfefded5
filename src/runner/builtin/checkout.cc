#include <fcntl.h>

#include "runner/builtin/builtin.h"
#include "runner/source_tree.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

TreeOptions TreeOptionsOf(const Inputs& inputs) {
  const bool recursive = EqualsIgnoreCase(inputs.Text("submodules"), "recursive");
  return {.clean = inputs.Flag("clean", true),
          .submodules = recursive                   ? TreeOptions::kRecursive
                        : inputs.Flag("submodules") ? TreeOptions::kTopLevel
                                                    : TreeOptions::kNone,
          .sparse = SplitList(inputs.Text("sparse-checkout"), "\n"),
          .sparse_cone = inputs.Flag("sparse-checkout-cone-mode", true)};
}

// Git's settings for reaching the origin with the step's token. They stay among the job's files, which go when it
// ends, so that no warm tree holds a token.
Path WriteCredentials(StepRun& run, const std::string& url, const std::string& token) {
  if (token.empty() || !url.starts_with("http")) return {};
  const std::string basic = Base64("x-access-token:" + token);
  run.job.reporter.AddSecret(basic);
  Path file = run.job.NewFile(".gitconfig");
  WriteFile(file, fmt::format("[http \"{}/\"]\n\textraheader = AUTHORIZATION: basic {}\n",
                              url.substr(0, url.find('/', url.find("//") + 2)), basic));
  return file;
}

void PullLargeFiles(StepRun& run, const Inputs& inputs, const Path& folder, const Path& credentials,
                    const TreeOptions& options) {
  if (FindProgram("git-lfs", run.job.slot.inherited.at("PATH")).empty()) {
    inputs.Refuse("lfs", fmt::format("needs git-lfs, which the runner '{}' lacks", run.job.slot.setup.runner_name));
  }
  const std::string pull = "git lfs install --local && git lfs pull";
  std::vector<std::vector<std::string>> commands = {{"sh", "-c", pull}};
  if (options.submodules != TreeOptions::kNone)
    commands.push_back({"git", "submodule", "foreach", "--recursive", pull});
  for (std::vector<std::string>& words : commands) {
    RunStepProcess(run, [&](Environment environment) {
      environment.insert({{"GIT_TERMINAL_PROMPT", "0"},
                          {"GIT_CONFIG_COUNT", credentials.empty() ? "0" : "1"},
                          {"GIT_CONFIG_KEY_0", "include.path"},
                          {"GIT_CONFIG_VALUE_0", credentials}});
      return StepProcess{
          {std::move(words), WithHostEnvironment(run, std::move(environment)), folder, run.job.confined}};
    });
  }
}

}  // namespace

void Checkout(StepRun& run, const Inputs& inputs) {
  Job& job = run.job;
  const expr::Value& github = *job.contexts.Find("github");
  if (inputs.Text("github-server-url", github["server_url"].text()) != github["server_url"].text()) {
    inputs.Refuse("github-server-url", "is not supported: register that repository with `weft repo add`");
  }
  const Path folder =
      std::filesystem::weakly_canonical(job.folders.workspace / inputs.Text("path") / "x").parent_path();
  if (!IsWithin(folder, job.folders.workspace)) inputs.Refuse("path", "must stay inside the workspace");
  const std::string token = inputs.Text("token", github["token"].text());
  const std::string ssh_key = inputs.Text("ssh-key");
  protocol::SourceRequest request{
      .repository = inputs.Text("repository"),
      .ref = inputs.Text("ref"),
      .credentials = ssh_key.empty() ? git::Credentials{.password = token}
                                     : git::Credentials{inputs.Text("ssh-user"), "", ssh_key + "\n",
                                                        inputs.Text("ssh-known-hosts")},
      .pack = {.depth = static_cast<int>(inputs.Number("fetch-depth", inputs.major() == 1 ? 0 : 1)),
               .tags = inputs.Flag("fetch-tags")}};
  TreeOptions options = TreeOptionsOf(inputs);

  const std::string repository = inputs.Text("repository", github["repository"].text());
  const std::string identity =
      fmt::format("{} {} {}", ToLower(repository), folder.native(), job.assignment.ad_hoc || job.assignment.foreign);
  if (const std::lock_guard lock(job.mutex);
      !job.warm_trees.IsLent(identity, folder) || !std::filesystem::exists(folder / ".git")) {
    RemoveTree(folder);
    MakeFolders(folder.parent_path());
    job.warm_trees.Adopt(identity, folder);
    MakeFolders(folder);
    options.clean = true;  // what is in a warm tree is another job's
  }
  DaemonClient daemon(run);
  const protocol::SourceReply source = FillTree(job, daemon, folder, std::move(request), options);
  run.Log(fmt::format("Checked out {} {} at {}", repository, source.revision.ref, source.revision.sha));

  const Path credentials = WriteCredentials(run, source.url, token);
  if (!credentials.empty() && inputs.Flag("persist-credentials", true)) {
    const Path config = folder / ".git/config";
    WriteAll(OpenFile(config, O_WRONLY | O_APPEND).get(),
             fmt::format("[include]\n\tpath = {}\n", DumpJson(credentials.native())), config);
  }
  if (inputs.Flag("lfs")) PullLargeFiles(run, inputs, folder, credentials, options);
  run.outputs = {{"ref", inputs.Text("ref", source.revision.ref)}, {"commit", source.revision.sha}};
  const std::lock_guard lock(job.mutex);
  job.checked_out_at = std::chrono::file_clock::now();
}

}  // namespace weft::runner
