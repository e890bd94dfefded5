// repo, secret and variable.
#include <unistd.h>

#include "cli/connection.h"
#include "cli/lists.h"
#include "cli/terminal.h"
#include "cli/workflow_files.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/engine/variables.h"

namespace weft::cli {
namespace {

constexpr size_t kLargestCredential = 1 << 20;

struct RepoFlags {
  Target target;
  std::string name, url, username, token_file, ssh_key, known_hosts;
  bool shared = false;
};

int AddRepo(const RepoFlags& flags) {
  const auto read = [](const std::string& path) {
    return path.empty() ? "" : ReplaceAll(DecodeText(ReadInput(path, kLargestCredential)), "\r\n", "\n");
  };
  const bool is_folder = std::filesystem::is_directory(flags.url);
  const Json added =
      Connection::To(flags.target)
          .Post("/repos", {{"name", flags.name},
                           {"url", is_folder ? std::filesystem::canonical(flags.url).string() : flags.url},
                           {"username", flags.username},
                           {"token", Trim(read(flags.token_file))},
                           {"ssh_key", read(flags.ssh_key)},
                           {"known_hosts", read(flags.known_hosts)},
                           {"shared", flags.shared}});
  flags.target.json ? PrintJson(added)
                    : Out().Say(fmt::format("Registered {} at {}", flags.name, added.at("url").get<std::string>()));
  return kFine;
}

struct VariableFlags {
  Target target;
  std::string repo, environment, name;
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
  const auto route = [plural](const VariableFlags& flags) {
    if (SplitList(flags.repo, "/").size() != 2)
      throw Error(Error::kInvalid, "--repo takes OWNER/NAME, not '{}'", flags.repo);
    return fmt::format("/repos/{}/{}", ReplaceAll(net::EncodeComponent(flags.repo), "%2F", "/"), plural);
  };
  const auto change = [=](const VariableFlags& flags, bool sets) {
    engine::CheckVariableName(flags.name);
    Connection daemon = Connection::To(flags.target);
    const std::string target = net::WithQuery(route(flags) + "/" + flags.name, {{"environment", flags.environment}});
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
    command.add_option("--repo", flags.repo, "A registered repository")->type_name("OWNER/NAME")->required();
    AddTargetFlags(command, flags.target, false);
  };
  add("set", secret ? "Set one from standard input" : "Set one",
      [=](const VariableFlags& flags) { return change(flags, true); });
  add("list", "List them", [=](const VariableFlags& flags) {
    return PrintList(flags.target, route(flags), plural, {"name", "environment", "value", "updated_at"});
  });
  add("remove", "Remove one", [=](const VariableFlags& flags) { return change(flags, false); });
}

}  // namespace

void AddRepositoryCommands(Commands& commands) {
  CLI::App* repo = commands.AddGroup("repo", "Register or list repositories");
  auto [add, flags] =
      commands.Add<RepoFlags>("add", "Register a repository, or change its URL or credentials", AddRepo, repo);
  add.add_option("NAME", flags.name, "OWNER/NAME")->required();
  add.add_option("URL", flags.url, "An https or ssh URL, or a folder on the daemon's machine")->required();
  add.add_option("--token-file", flags.token_file, "A token for HTTPS, or the key's passphrase; - is standard input")
      ->type_name("FILE");
  add.add_option("--username", flags.username, "The user that goes with it")->type_name("NAME");
  add.add_option("--ssh-key", flags.ssh_key, "A private key (default: the daemon's own)")->type_name("FILE");
  add.add_option("--known-hosts", flags.known_hosts, "The host's keys (default: the daemon's known_hosts)")
      ->type_name("FILE");
  add.add_flag("--shared", flags.shared, "Let other repositories' jobs read it with these credentials");
  AddTargetFlags(add, flags.target, false);

  auto [list, target] = commands.Add<Target>(
      "list", "List them",
      [](const Target& given) {
        return PrintList(given, "/repos", "repositories", {"name", "url", "shared"});
      },
      repo);
  AddTargetFlags(list, target, false);

  AddVariableCommands(commands, "secret", "secrets");
  AddVariableCommands(commands, "variable", "variables");
}

}  // namespace weft::cli
