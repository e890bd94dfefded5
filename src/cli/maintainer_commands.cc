// incident, unstable and approve.
#include "cli/lists.h"
#include "cli/terminal.h"

namespace weft::cli {
namespace {

struct MaintainerFlags : RepoTarget {
  std::string text, job, url;
  int64_t number = 0;
  bool blocking = false;
  bool all = false;

  Json Post(std::string_view below, const Json& body = nullptr) const {
    return Connection::To(target).Post(Route(below), body);
  }

  int Tell(const Json& reply, const std::string& sentence) const {
    target.json ? PrintJson(reply) : Out().Say(sentence);
    return kFine;
  }
};

std::pair<CLI::App&, MaintainerFlags&> AddForRepo(Commands& commands, CLI::App* group, const char* name,
                                                  const char* about, int (*action)(const MaintainerFlags&)) {
  const auto added = commands.Add<MaintainerFlags>(name, about, action, group);
  AddRepoFlags(added.first, added.second);
  return added;
}

void AddIncidentCommands(Commands& commands) {
  CLI::App* group = commands.AddGroup("incident", "Open, close or list the incidents that every report shows");
  auto [open, opening] = AddForRepo(commands, group, "open", "Open one", [](const MaintainerFlags& flags) {
    const Json opened =
        flags.Post("incidents", {{"title", flags.text}, {"blocking", flags.blocking}, {"url", flags.url}});
    return flags.Tell(opened, fmt::format("Opened incident {}{}", opened.at("id").dump(),
                                          flags.blocking ? ", which blocks merges" : ""));
  });
  open.add_option("TITLE", opening.text, "What is wrong")->required();
  open.add_flag("--blocking", opening.blocking, "Block every merge that is not forced");
  open.add_option("--url", opening.url, "Where to read more")->type_name("URL");

  auto [close, closing] = AddForRepo(commands, group, "close", "Close one", [](const MaintainerFlags& flags) {
    return flags.Tell(flags.Post(fmt::format("incidents/{}/close", flags.number)),
                      fmt::format("Closed incident {}", flags.number));
  });
  close.add_option("ID", closing.number, "Its id")->required();

  auto [list, listing] = AddForRepo(commands, group, "list", "List the open ones", [](const MaintainerFlags& flags) {
    return PrintList(flags.target, flags.Route(flags.all ? "incidents?all=true" : "incidents"), "incidents",
                     {"id", "title", "blocking", "opened_by", "opened_at", "closed_at", "url"});
  });
  list.add_flag("--all", listing.all, "The closed ones too");
}

void AddUnstableCommands(Commands& commands) {
  constexpr const char* kAboutJob = "A job's id, for that one leg; or a glob over WORKFLOW_FILE/JOB_ID";
  CLI::App* group = commands.AddGroup("unstable", "Mark jobs that are to run and be shown, but never block");
  auto [add, adding] = AddForRepo(commands, group, "add", "Mark one", [](const MaintainerFlags& flags) {
    const Json mark = flags.Post("unstable", {{"job", flags.job}, {"reason", flags.text}});
    return flags.Tell(mark, fmt::format("Marked {} as unstable", mark.at("job").get<std::string>()));
  });
  add.add_option("JOB", adding.job, kAboutJob)->required();
  add.add_option("--reason", adding.text, "Why; reports show it")->required();

  auto [remove, removing] = AddForRepo(commands, group, "remove", "Take a mark away", [](const MaintainerFlags& flags) {
    Connection::To(flags.target)
        .Send({.method = "DELETE", .target = net::WithQuery(flags.Route("unstable"), {{"job", flags.job}})});
    return flags.Tell({{"job", flags.job}}, fmt::format("{} is no longer marked", flags.job));
  });
  remove.add_option("JOB", removing.job, kAboutJob)->required();

  AddForRepo(commands, group, "list", "List the marks", [](const MaintainerFlags& flags) {
    return PrintList(flags.target, flags.Route("unstable"), "marks", {"job", "reason", "marked_by", "marked_at"});
  });
}

}  // namespace

void AddMaintainerCommands(Commands& commands) {
  AddIncidentCommands(commands);
  AddUnstableCommands(commands);
  auto [approve, approving] =
      AddForRepo(commands, nullptr, "approve", "Let a commit from a fork run", [](const MaintainerFlags& flags) {
        return flags.Tell(flags.Post(fmt::format("pulls/{}/approve", flags.number), {{"sha", flags.text}}),
                          fmt::format("Approved {} of pull request {}", flags.text, flags.number));
      });
  approve.add_option("PULL", approving.number, "The pull request's number")->required();
  approve.add_option("COMMIT", approving.text, "Its head, which you have read")->required();
}

}  // namespace weft::cli
