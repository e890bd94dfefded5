// Comments that tell Weft to do something, and its replies.
#include "forge/markdown.h"
#include "forge/project.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::forge {
namespace {

constexpr const char* kUsage =
    "The commands are `@weft merge`, `merge -i`, `merge -f REASON`, `rerun`, `cancel` and `approve COMMIT`.";

// Of the last cancel, which also stands against an earlier command that arrives after it.
std::string CancelMark(int64_t number) { return fmt::format("cancel {}", number); }

std::string Rerun(Project& project, const store::Pull& pull) {
  int restarted = 0;
  const std::vector<model::Run> runs = project.judge.RunsOf(project.repo, pull.head_sha);
  for (const model::Run& run : runs) {
    try {
      project.engine.Rerun({.run = run.id, .failed_only = true});
      ++restarted;
    } catch (const Error& error) {
      if (error.kind() != Error::kConflict) throw;
    }
  }
  if (pull.hold == store::Hold::kApproval) return "This commit has to be approved first.";
  if (restarted > 0) return fmt::format("Rerunning the failed jobs of {}.", Count(restarted, "run"));
  if (std::ranges::any_of(runs, insight::RunsTheCommit) && pull.hold == store::Hold::kNone)
    return "No job has failed, so there is nothing to rerun.";
  project.Commit([&](store::Writer& writer) { StartAgain(writer, pull, "synchronize"); });
  return "Starting this commit's workflows.";
}

std::string Cancel(Project& project, const store::Pull& pull, const Command& command) {
  std::vector<std::string> stopped;
  project.Commit([&](store::Writer& writer) {
    writer.PutSighting({project.repo, CancelMark(pull.number), std::to_string(command.comment_id)});
  });
  for (const store::Merge& merge : project.Read().Merges(project.repo)) {
    if (merge.number != pull.number) continue;
    EndMerge(project, merge, false, fmt::format("{} cancelled it.", Plain(command.login)));
    stopped.emplace_back("the merge");
  }
  std::vector<model::Run> runs = project.judge.RunsOf(project.repo, pull.head_sha);
  std::erase_if(runs, [](const model::Run& run) { return run.conclusion.has_value(); });
  for (const model::Run& run : runs) project.engine.Cancel(run.id, false);
  if (!runs.empty()) stopped.push_back(Count(std::ssize(runs), "run"));
  return stopped.empty() ? "Nothing is under way." : fmt::format("Cancelled {}.", ListInWords(stopped));
}

// A merge answers for itself.
std::string Merge(Project& project, const store::Pull& pull, const Command& command) {
  const std::vector<std::string>& words = command.words;
  const std::string flag = words.size() > 1 ? words[1] : "";
  const bool ignoring = (flag == "-i" || flag == "--ignore-current") && words.size() == 2,
             forced = flag == "-f" || flag == "--force";
  if (!flag.empty() && !ignoring && !forced) return kUsage;
  store::Merge merge{project.repo, pull.number, command.comment_id, command.login, Now()};
  if (forced) merge.forced_for = fmt::format("{}", fmt::join(words.begin() + 2, words.end(), " "));
  if (forced && merge.forced_for.find_first_not_of("\"' ") == std::string::npos)
    return "A forced merge needs a reason: `@weft merge -f REASON`.";
  if (ParseInteger(project.Read().SightingOf(project.repo, CancelMark(pull.number)).value) > command.comment_id)
    return "That merge was cancelled before Weft heard of it.";
  BeginMerge(project, std::move(merge), pull, command, ignoring);
  return "";
}

std::string Obey(Project& project, int64_t number, const Command& command) {
  const std::vector<std::string>& words = command.words;
  const store::Pull pull = RefreshPull(project, number);
  const std::string verb = words.empty() ? "" : ToLower(words[0]);
  if (!pull.open) return "This pull request is closed.";
  if (verb == "merge") return Merge(project, pull, command);
  if (verb == "rerun" && words.size() == 1) return Rerun(project, pull);
  if (verb == "cancel" && words.size() == 1) return Cancel(project, pull, command);
  if (verb != "approve" || words.size() > 2) return kUsage;
  try {
    project.Commit(
        [&](store::Writer& writer) { ApprovePull(writer, project.repo, number, words.size() > 1 ? words[1] : ""); });
  } catch (const Error& error) {
    if (error.kind() != Error::kConflict) throw;
    return fmt::format("Not approved: {}.", error.what());
  }
  return "";
}

}  // namespace

// One stands at the start of a line, and not in a quotation or a block of code.
std::optional<store::Letter> CommandIn(const std::string& repo, const expr::Value& comment, int64_t number) {
  std::string_view text = comment["body"].text();
  if (text.starts_with("<!-- weft")) return std::nullopt;
  for (bool in_code = false; !text.empty();) {
    const std::string line = ReplaceAll(TakeLine(text), "\u00a0", " ");
    std::vector<std::string> words = SplitList(line, " \t\r");
    if (!words.empty() && (words[0].starts_with("```") || words[0].starts_with("~~~"))) in_code = !in_code;
    if (in_code || words.empty() || line.starts_with("    ") || line.starts_with('\t') || ToLower(words[0]) != "@weft")
      continue;
    words.erase(words.begin());
    const Command command{IdOf(comment["id"]), comment["user"]["login"].text(), ParseTime(comment["created_at"].text()),
                          Now(), words};
    return store::Letter{.repo = repo,
                         .tray = store::Tray::kCommand,
                         .key = std::to_string(command.comment_id),
                         .subject = std::to_string(number),
                         .body = DumpJson(command)};
  }
  return std::nullopt;
}

void HandleCommand(Project& project, const store::Letter& letter) {
  const Command command = ParseJson(letter.body);
  const int64_t number = ParseInteger(letter.subject).value();
  if (Now() - command.written_at > std::chrono::days(1)) return;  // its key may have been forgotten
  const bool allowed = project.api->MayWrite(command.login);
  const std::string answer =
      allowed ? Obey(project, number, command) : "Only people with write access can give Weft commands.";
  project.engine.audit().Note(
      "", "",
      fmt::format("@weft {} on {}#{} by {}", fmt::join(command.words, " "), project.repo, number, command.login),
      answer.empty() ? "taken up" : answer);
  if (answer.empty()) return;
  // Strangers are told once, so that they cannot use up the rate limit.
  const store::Letter reply = Reply(project.repo, number, allowed ? letter.key : "refused " + letter.subject, answer);
  project.Commit([&](store::Writer& writer) { writer.AddLetter(reply); });
}

store::Letter Reply(const std::string& repo, int64_t number, const std::string& key, const std::string& text) {
  return {.repo = repo,
          .tray = store::Tray::kReply,
          .key = key,
          .subject = std::to_string(number),
          .body = fmt::format("<!-- weft:reply {} -->\n{}", Hex(RandomBytes(8)), text)};
}

void SendReply(Project& project, const store::Letter& letter) {
  const int64_t number = ParseInteger(letter.subject).value();
  if (letter.begun && project.api->FindComment(number, letter.body.substr(0, letter.body.find('\n'))) != 0) return;
  project.engine.store().Commit([&](store::Writer& writer) { writer.BeginLetter(letter.id); });
  project.api->AddComment(number, letter.body);
}

}  // namespace weft::forge
