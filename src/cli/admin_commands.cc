// token, audit, backup and restore.
#include "cli/lists.h"
#include "cli/terminal.h"
#include "weft/base/text.h"
#include "weft/engine/engine.h"

namespace weft::cli {
namespace {

struct TokenFlags {
  Target target;
  std::string name, role, repo;
};

// Just the value goes to standard output, so that it can be piped.
int AddToken(const TokenFlags& flags) {
  const Json made =
      Connection::To(flags.target).Post("/tokens", {{"name", flags.name}, {"role", flags.role}, {"repo", flags.repo}});
  Err().Say(fmt::format("Made the token '{}', with the role {} for {}. It is shown only this once.", flags.name,
                        flags.role, flags.repo.empty() ? "all repositories" : flags.repo));
  flags.target.json ? PrintJson(made) : Out().Say(made.at("token").get<std::string>());
  return kFine;
}

int RevokeToken(const TokenFlags& flags) {
  const Json revoked =
      ParseJson(Connection::To(flags.target)
                    .Send({.method = "DELETE", .target = "/tokens/" + net::EncodeComponent(flags.name)})
                    .body);
  flags.target.json ? PrintJson(revoked)
                    : Out().Say(fmt::format("Revoked the token '{}'", revoked.at("name").get<std::string>()));
  return kFine;
}

struct AuditFlags {
  Target target;
  std::string token;
  int limit = 50;
};

int ShowAudit(const AuditFlags& flags) {
  const Json page =
      Connection::To(flags.target)
          .Get(net::WithQuery("/audit", {{"token", flags.token}, {"per_page", std::to_string(flags.limit)}}));
  return PrintItems(flags.target, page.at("entries"), "entries",
                    {"created_at", "token", "address", "action", "outcome"});
}

struct CopyFlags {
  std::string data, backup;
  bool json = false;
};

int CopyFolder(const CopyFlags& flags, bool restores) {
  const Path data = flags.data.empty() ? DaemonFolder() : Path(flags.data);
  const Path to = restores ? data : Path(flags.backup);
  const store::CopySummary copied = engine::CopyDataFolder(restores ? Path(flags.backup) : data, to);
  if (restores)
    Err().Say("Tokens that were revoked after this backup work again: check `weft token list`.", Colour::kYellow);
  if (copied.missing_files > 0) {
    Err().Say(fmt::format("Left out, because their files were gone: {} of the artifacts and cache entries.",
                          copied.missing_files),
              Colour::kYellow);
  }
  flags.json
      ? PrintJson(copied)
      : Out().Say(fmt::format("{} {} and {} ({}) to {}", restores ? "Restored" : "Saved", Count(copied.runs, "run"),
                              Count(copied.files, "file"), FormatBytes(copied.bytes), to.string()));
  return kFine;
}

void AddCopyCommand(Commands& commands, const char* name, const char* about, bool restores) {
  auto [command, flags] =
      commands.Add<CopyFlags>(name, about, [=](const CopyFlags& given) { return CopyFolder(given, restores); });
  command.add_option("BACKUP", flags.backup, restores ? "A folder that `weft backup` made" : "A new or empty folder")
      ->required();
  command.add_option("--data", flags.data, "The data folder (default: ~/.local/share/weft/daemon)")->type_name("DIR");
  AddJsonFlag(command, flags.json);
}

}  // namespace

void AddAdminCommands(Commands& commands) {
  CLI::App* group = commands.AddGroup("token", "Make, list or revoke the daemon's tokens");
  auto [add, added] = commands.Add<TokenFlags>("add", "Make one, and print its value", AddToken, group);
  add.add_option("NAME", added.name, "Who or what it is for")->required();
  add.add_option("--role", added.role, "What it may do")
      ->required()
      ->check(CLI::IsMember({"read", "submit", "admin", "runner"}));
  add.add_option("--repo", added.repo, "The one repository that it holds for (default: all)")->type_name("OWNER/NAME");
  AddTargetFlags(add, added.target, false);

  auto [list, target] = commands.Add<Target>(
      "list", "List them, without their values",
      [](const Target& given) {
        return PrintList(given, "/tokens", "tokens", {"name", "role", "repo", "created_at"});
      },
      group);
  AddTargetFlags(list, target, false);

  auto [revoke, revoked] = commands.Add<TokenFlags>("revoke", "End one at once", RevokeToken, group);
  revoke.add_option("NAME", revoked.name, "Its name, or its value")->required();
  AddTargetFlags(revoke, revoked.target, false);

  auto [audit, wanted] = commands.Add<AuditFlags>("audit", "List who did what, newest first", ShowAudit);
  audit.add_option("--token", wanted.token, "Just what this token did")->type_name("NAME");
  audit.add_option("--limit", wanted.limit, "Entries to list (default: 50)")->check(CLI::Range(1, 1000));
  AddTargetFlags(audit, wanted.target, false);

  AddCopyCommand(commands, "backup", "Copy the daemon's data, while it runs or not", false);
  AddCopyCommand(commands, "restore", "Make a new data folder from a backup", true);
}

}  // namespace weft::cli
