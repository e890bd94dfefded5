#include "store/sqlite.h"
#include "weft/store/writer.h"

namespace weft::store {
namespace {

std::string SelectPulls(std::string_view condition) {
  return fmt::format("SELECT {}, '' FROM pulls WHERE {}", ColumnsOf<Pull>("{0}", {"document"}), condition);
}

}  // namespace

std::vector<int64_t> Reader::Letters(const std::string& repo, Tray tray) const {
  return connection()
      .Query("SELECT id FROM letters INDEXED BY open_letters WHERE repo = ? AND tray = ? AND NOT done ORDER BY id",
             repo, tray)
      .All<int64_t>();
}

Letter Reader::LetterById(int64_t id) const {
  return connection().Query(Select<Letter>("letters WHERE id = ?"), id).First<Letter>().value();
}

bool Reader::HasLetter(const Letter& letter) const {
  return connection()
      .Query("SELECT 1 FROM letters WHERE repo = ? AND tray = ? AND key = ?", letter.repo, letter.tray, letter.key)
      .Step();
}

bool Reader::HasEventFor(const std::string& repo, const std::string& sha) const {
  return connection()
      .Query("SELECT 1 FROM letters WHERE repo = ? AND tray = ? AND sha = ? AND NOT done", repo, Tray::kEvent, sha)
      .Step();
}

Sighting Reader::SightingOf(const std::string& repo, const std::string& name) const {
  return connection()
      .Query(Select<Sighting>("sightings WHERE repo = ? AND name = ?"), repo, name)
      .First<Sighting>()
      .value_or(Sighting{repo, name});
}

std::vector<Sighting> Reader::RefSightings(const std::string& repo) const {
  return connection()
      .Query(Select<Sighting>("sightings WHERE repo = ? AND name GLOB 'refs/*' AND value != ''"), repo)
      .All<Sighting>();
}

std::optional<Pull> Reader::FindPull(const std::string& repo, int64_t number) const {
  return connection().Query(Select<Pull>("pulls WHERE repo = ? AND number = ?"), repo, number).First<Pull>();
}

std::vector<Pull> Reader::OpenPulls(const std::string& repo) const {
  return connection().Query(SelectPulls("repo = ? AND open"), repo).All<Pull>();
}

std::vector<Pull> Reader::PullsAt(const std::string& repo, const std::string& sha) const {
  static const std::string kSql =
      SelectPulls("head_sha = ? AND +repo = ? ORDER BY open DESC, hold = 'approval', number");
  return connection().Query(kSql, sha, repo).All<Pull>();
}

std::vector<Merge> Reader::Merges(const std::string& repo) const {
  return connection().Query(Select<Merge>("merges WHERE repo = ? ORDER BY asked_at"), repo).All<Merge>();
}

std::vector<DueReport> Reader::DueReports(const std::string& repo) const {
  return connection()
      .Query(Select<DueReport>("due_reports WHERE repo = ? ORDER BY urgency, since"), repo)
      .All<DueReport>();
}

std::vector<CommitStatus> Reader::PostedStatuses(const std::string& repo, const std::string& sha) const {
  return connection().Query(Select<CommitStatus>("statuses WHERE repo = ? AND sha = ?"), repo, sha).All<CommitStatus>();
}

bool Writer::AddLetter(const Letter& letter) {
  return connection().Execute(InsertNumbered<Letter>("letters", "", "") + " ON CONFLICT DO NOTHING", Fields{letter}) >
         0;
}

void Writer::BeginLetter(int64_t id) { connection().Execute("UPDATE letters SET begun = 1 WHERE id = ?", id); }
void Writer::FinishLetter(int64_t id) {
  connection().Execute("UPDATE letters SET done = 1, body = '' WHERE id = ?", id);
}

void Writer::ForgetLettersBefore(Time time) {
  connection().Execute("DELETE FROM letters WHERE done AND created_at < ?", time);
}

void Writer::PutSighting(const Sighting& sighting) {
  connection().Execute(Insert<Sighting>("REPLACE", "sightings"), Fields{sighting});
}

void Writer::PutPull(const Pull& pull) { connection().Execute(Insert<Pull>("REPLACE", "pulls"), Fields{pull}); }

void Writer::SetComment(const Pull& pull) {
  connection().Execute("UPDATE pulls SET comment_id = ?, comment_digest = ? WHERE repo = ? AND number = ?",
                       pull.comment_id, pull.comment_digest, pull.repo, pull.number);
}

void Writer::PutMerge(const Merge& merge) { connection().Execute(Insert<Merge>("REPLACE", "merges"), Fields{merge}); }

void Writer::RemoveMerge(const Merge& merge) {
  connection().Execute("DELETE FROM merges WHERE repo = ? AND number = ?", merge.repo, merge.number);
}

void Writer::StopFollowing(const std::string& repo) {
  connection().Execute("UPDATE sightings SET value = '' WHERE repo = ?", repo);
  connection().Execute("UPDATE pulls SET open = 0 WHERE repo = ?", repo);
  connection().Execute("UPDATE letters SET done = 1 WHERE repo = ? AND NOT done", repo);
  connection().Execute("DELETE FROM merges WHERE repo = ?", repo);
}

// It keeps its place in line, so that a busy commit does not put itself behind all others.
void Writer::AskForReport(const std::string& repo, const std::string& sha, Urgency urgency) {
  connection().Execute(
      "REPLACE INTO due_reports SELECT NULL, ?1, ?2, min(?3, ifnull(urgency, ?3)), ifnull(since, ?4) FROM repositories "
      "LEFT JOIN due_reports ON repo = ?1 AND sha = ?2 WHERE name = ?1 AND json_extract(link, '$.forge') != 'none'",
      repo, sha, urgency, Now());
}

void Writer::AskForAllReports(const std::string& repo, const std::optional<std::string>& into) {
  for (const Pull& pull : OpenPulls(repo)) {
    const bool concerned = !into || into == pull.base_branch || pull.base_branch.starts_with("gh/");
    if (concerned && pull.comment_id != 0) AskForReport(repo, pull.head_sha, Urgency::kElsewhere);
  }
}

void Writer::SettleReport(const DueReport& report, std::optional<Urgency> left) {
  left ? connection().Execute("UPDATE due_reports SET urgency = ? WHERE serial = ?", left, report.serial)
       : connection().Execute("DELETE FROM due_reports WHERE serial = ?", report.serial);
  connection().Execute("UPDATE due_reports SET since = ? WHERE sha = ?", Now(), report.sha);
}

void Writer::PutStatus(const std::string& repo, const std::string& sha, const CommitStatus& status) {
  connection().Execute("REPLACE INTO statuses VALUES (?, ?, ?, ?, ?, ?)", repo, sha, Fields{status});
}

}  // namespace weft::store
