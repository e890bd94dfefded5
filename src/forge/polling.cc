// Finding out what no webhook has told.
#include "forge/project.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::forge {
namespace {

// Visits what has changed since the last look, by the forge's own clock. The first look only takes note.
template <typename List>
void LookAgain(Project& project, const char* name, List list,
               const std::function<void(const expr::Value&, bool first)>& visit) {
  constexpr auto kOverlap = std::chrono::minutes(1), kClocksDiffer = std::chrono::minutes(60);
  store::Sighting cursor = project.Read().SightingOf(project.repo, name);
  const bool first = cursor.value.empty();
  const Time last = first ? Now() - kClocksDiffer : ParseTime(cursor.value);
  Time newest = last;
  std::invoke(list, *project.api, last - kOverlap, [&](const expr::Value& item) {
    newest = std::max(newest, ParseTime(item["updated_at"].text()));
    try {
      visit(item, first);
    } catch (const Error& error) {
      if (error.kind() != Error::kInvalid) throw;  // one odd item must not hide the rest
    }
  });
  if (std::exchange(cursor.value, FormatTime(newest)) != cursor.value)
    project.engine.store().Commit([&](store::Writer& writer) { writer.PutSighting(cursor); });
}

}  // namespace

void PollRefs(Project& project) {
  const std::string none(40, '0');
  std::map<std::string, std::pair<std::string, std::string>> moves;
  for (const auto& [ref, id] : project.Mirror()->ListRemoteRefs()) moves[ref] = {none, id};
  for (const store::Sighting& seen : project.Read().RefSightings(project.repo))
    moves.try_emplace(seen.name, none, none).first->second.first = seen.value;
  std::erase_if(moves, [&](const auto& move) {
    return move.second.first == move.second.second || project.Read().HasEventFor(project.repo, move.second.second);
  });
  if (moves.empty()) return;
  project.Commit([&](store::Writer& writer) {
    for (const auto& [ref, move] : moves) {
      const Json payload = {{"ref", ref},
                            {"before", move.first},
                            {"after", move.second},
                            {"created", move.first == none},
                            {"deleted", move.second == none}};
      writer.AddLetter({.repo = project.repo,
                        .key = Hex(RandomBytes(16)),
                        .subject = "push",
                        .sha = move.second,
                        .body = DumpJson(payload)});
    }
  });
}

void PollForge(Project& project) {
  const auto note_issue = [&](const expr::Value& issue, bool /*first*/ = false) { NoteIssue(project, issue); };
  if (project.Read().SightingOf(project.repo, "issues").value.empty())
    project.api->OpenIssuesWith(kIncidentLabel, note_issue);
  LookAgain(project, "issues", &Api::IssuesSince, note_issue);
  LookAgain(project, "pulls", &Api::PullsSince, [&](const expr::Value& document, bool first) {
    const std::optional<store::Letter> news = NewsOf(project.Read(), project.repo, document);
    if (!news || (!news->sha.empty() && project.Read().HasEventFor(project.repo, news->sha))) return;
    project.Commit([&](store::Writer& writer) {
      first ? writer.PutPull(PullOf(project.repo, document)) : void(writer.AddLetter(*news));
    });
  });
  LookAgain(project, "comments", &Api::CommentsSince, [&](const expr::Value& comment, bool first) {
    // Gitea names a pull request's URL, and GitHub its issue's.
    const std::string url = comment["pull_request_url"].text() + comment["issue_url"].text();
    const auto number = ParseInteger(url.substr(url.rfind('/') + 1));
    const bool on_pull =
        !comment["pull_request_url"].text().empty() || comment["html_url"].text().find("/pull/") != std::string::npos;
    // Others than its author can edit a comment.
    const bool edited = comment["updated_at"].text() != comment["created_at"].text();
    std::optional<store::Letter> command =
        number && on_pull && !edited ? CommandIn(project.repo, comment, *number) : std::nullopt;
    if (!command || project.Read().HasLetter(*command)) return;
    command->done = first;
    project.Commit([&](store::Writer& writer) { writer.AddLetter(*command); });
  });
}

}  // namespace weft::forge
