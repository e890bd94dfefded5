// repo, secret and variable.
#include <unistd.h>

#include <span>

#include "cli/connection.h"
#include "cli/lists.h"
#include "cli/terminal.h"
#include "cli/workflow_files.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/engine/variables.h"
#include "weft/forge/forges.h"

namespace weft::cli {
namespace {

constexpr size_t kLargestCredential = 1 << 20;

struct RepoFlags {
  Target target;
  forge::Registration given;  // with the names of the files in place of the secrets
  std::string forge = "none";
};

std::string Triggers(const Json& repository) {
  std::vector<std::string> ways;
  if (repository.at("webhook") == true) ways.emplace_back("webhook");
  if (const double seconds = repository.at("poll_seconds"); seconds > 0)
    ways.push_back("a poll every " + FormatDuration(FromSeconds(seconds)));
  if (!ways.empty() || repository.at("schedule") == true) ways.emplace_back("schedules");
  return ListInWords(ways);
}

int AddRepo(const RepoFlags& flags) {
  forge::Registration wanted = flags.given;
  for (std::string* secret : {&wanted.token, &wanted.ssh_key, &wanted.known_hosts, &wanted.webhook_secret,
                              &wanted.forge_token, &wanted.app_key}) {
    if (secret->empty()) continue;
    const std::string text(Trim(ReplaceAll(DecodeText(ReadInput(*secret, kLargestCredential)), "\r\n", "\n")));
    if (text.empty()) throw Error(Error::kInvalid, "{} is empty", *secret == "-" ? "standard input" : *secret);
    *secret = text;
  }
  if (std::filesystem::is_directory(wanted.url)) wanted.url = std::filesystem::canonical(wanted.url);
  wanted.forge = FromName<store::Dialect>(flags.forge == "forgejo" ? "gitea" : flags.forge);
  const Json added = Connection::To(flags.target).Post("/repos", wanted);
  if (flags.target.json) {
    PrintJson(added);
    return kFine;
  }
  Out().Say(fmt::format("Registered {} at {}", wanted.name, added.at("url").get<std::string>()));
  if (!Triggers(added).empty()) Out().Say(fmt::format("Its runs start by {}.", Triggers(added)));
  if (added.at("forge") != "none")
    Out().Say(fmt::format("Results are reported to {}.", added.at("server_url").get<std::string>()));
  if (added.at("webhook") == true)
    Out().Say("Point the forge's webhook at " + added.at("webhook_url").get<std::string>());
  if (const std::string problem = added.at("problem"); !problem.empty()) Err().Say(problem, Colour::kYellow);
  return kFine;
}

int ListRepos(const Target& target) {
  Json all = Connection::To(target).GetAll("/repos", "repositories");
  for (Json& repository : target.json ? std::span<Json>() : all.get_ref<Json::array_t&>()) {
    repository["triggers"] = Triggers(repository);
    repository["reports_to"] = repository["server_url"];
  }
  return PrintItems(target, all, "repositories", {"name", "url", "shared", "triggers", "reports_to", "problem"});
}

struct VariableFlags : RepoTarget {
  std::string environment, name;
  std::optional<std::string> value;
};

std::string ReadValue(const std::string& name, bool secret) {
  if (secret && isatty(STDIN_FILENO) != 0) return getpass(fmt::format("The value of {}: ", SafeName(name)).c_str());
  const std::string bytes = ReadInput("-", 4 * engine::kMaxVariableBytes);
  std::string value = DecodeText(bytes);
  if (!IsFaithful(value, bytes)) {
    throw Error(Error::kInvalid, "the value is not text: pipe it through base64 first");
  }
  while (value.ends_with('\n') || value.ends_with('\r')) value.pop_back();  // echo and editors add one
  if (value.empty() && secret) throw Error(Error::kInvalid, "standard input is empty: pipe the secret's value in");
  return value;
}

void AddVariableCommands(Commands& commands, const std::string& noun, const char* plural) {
  const bool secret = noun == "secret";
  const auto change = [=](const VariableFlags& flags, bool sets) {
    engine::CheckVariableName(flags.name);
    Connection daemon = Connection::To(flags.target);
    const std::string target =
        net::WithQuery(flags.Route(plural) + "/" + flags.name, {{"environment", flags.environment}});
    daemon.Send(
        {.method = sets ? "PUT" : "DELETE",
         .target = target,
         .body = sets ? DumpJson({{"value", flags.value ? *flags.value : ReadValue(flags.name, secret)}}) : ""});
    const std::string scope =
        flags.environment.empty() ? flags.repo : fmt::format("{} in the environment {}", flags.repo, flags.environment);
    flags.target.json
        ? PrintJson({{"name", ToUpper(flags.name)}, {"environment", flags.environment}})
        : Out().Say(fmt::format("{} the {} {} of {}", sets ? "Set" : "Removed", noun, ToUpper(flags.name), scope));
    return kFine;
  };
  CLI::App* group = commands.AddGroup(noun, fmt::format("Set, list or remove a repository's {}", plural));
  const auto add = [&](const char* name, const std::string& about,
                       const std::function<int(const VariableFlags&)>& action) {
    auto [command, flags] = commands.Add<VariableFlags>(name, about, action, group);
    if (std::string_view(name) != "list") {
      command.add_option("NAME", flags.name, "Its name")->required();
      command.add_option("--env,--environment", flags.environment, "For jobs with this `environment` only")
          ->type_name("NAME");
    }
    if (std::string_view(name) == "set" && !secret)
      command.add_option("VALUE", flags.value, "Its value (default: standard input)");
    AddRepoFlags(command, flags);
  };
  add("set", secret ? "Set one from standard input" : "Set one",
      [=](const VariableFlags& flags) { return change(flags, true); });
  add("list", "List them", [=](const VariableFlags& flags) {
    return PrintList(flags.target, flags.Route(plural), plural, {"name", "environment", "value", "updated_at"});
  });
  add("remove", "Remove one", [=](const VariableFlags& flags) { return change(flags, false); });
}

}  // namespace

void AddRepositoryCommands(Commands& commands) {
  CLI::App* repo = commands.AddGroup("repo", "Register or list repositories");
  auto [add, flags] = commands.Add<RepoFlags>("add", "Register a repository, or set all of this anew", AddRepo, repo);
  forge::Registration& given = flags.given;
  add.add_option("NAME", given.name, "OWNER/NAME")->required();
  add.add_option("URL", given.url, "An https or ssh URL, or a folder on the daemon's machine")->required();
  add.add_option("--token-file", given.token, "A token for HTTPS, or the key's passphrase; - is standard input")
      ->type_name("FILE");
  add.add_option("--username", given.username, "The user that goes with it")->type_name("NAME");
  add.add_option("--ssh-key", given.ssh_key, "A private key (default: the daemon's own)")->type_name("FILE");
  add.add_option("--known-hosts", given.known_hosts, "The host's keys (default: the daemon's known_hosts)")
      ->type_name("FILE");
  add.add_flag("--shared", given.shared, "Let other repositories' jobs read it with these credentials");
  add.add_option("--webhook-secret-file", given.webhook_secret, "Start runs on webhooks that are signed with this")
      ->type_name("FILE");
  add.add_option("--poll", given.poll_seconds,
                 "Start runs on what has changed, looking this often (with a webhook: 300)")
      ->type_name("SECONDS");
  add.add_flag("--schedule", given.schedule,
               "Start runs on `schedule` and `workflow_run`, as either of those also does");
  add.add_option("--forge", flags.forge, "Report to it, and take @weft commands")
      ->check(CLI::IsMember({"github", "gitea", "forgejo"}));
  add.add_option("--forge-token-file", given.forge_token, "A token for its API (default: that of --token-file)")
      ->type_name("FILE");
  add.add_option("--app-id", given.app_id, "Sign in as this GitHub App, and give jobs a GITHUB_TOKEN")->type_name("ID");
  add.add_option("--app-key", given.app_key, "The App's private key")->type_name("FILE");
  add.add_option("--forge-url", given.forge_url, "The forge's address (default: from URL)")->type_name("URL");
  add.add_option("--api-url", given.api_url, "Its API's (default: from that)")->type_name("URL");
  AddTargetFlags(add, flags.target, false);

  auto [list, target] =
      commands.Add<Target>("list", "List them, with any problem of their triggers or reports", ListRepos, repo);
  AddTargetFlags(list, target, false);

  AddVariableCommands(commands, "secret", "secrets");
  AddVariableCommands(commands, "variable", "variables");
}

}  // namespace weft::cli
