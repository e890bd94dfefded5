// Bringing the forge up to date. What is sent is always the present state, so changes that pile up cost one write.
#include <algorithm>

#include <spdlog/spdlog.h>

#include "forge/markdown.h"
#include "forge/statuses.h"
#include "weft/base/crypto.h"

namespace weft::forge {
namespace {

constexpr size_t kDetailsAtOnce = 8;  // then it looks for more urgent work

// One commit's report. Each function returns false if the forge's pace has stopped it.
class Report {
 public:
  Report(Project& project, std::string sha) : project_(project), sha_(std::move(sha)) {
    for (const store::CommitStatus& status : project.Read().PostedStatuses(project.repo, sha_))
      posted_[status.context] = status;
  }

  bool SendVerdicts() {
    const std::vector<store::Merge> merges = project_.Read().Merges(project_.repo);
    const store::Merge* cleared = nullptr;
    const std::vector<store::Pull> pulls = project_.Read().PullsAt(project_.repo, sha_);
    std::optional<insight::Triage> worst;
    runs_ = project_.judge.RunsOf(project_.repo, sha_);
    for (const store::Pull& pull : pulls) {
      if (!pull.open && pull.comment_id == 0) continue;
      insight::Triage triage = project_.judge.Assess(pull);
      ReportParts parts{project_.base_url, pull, triage, runs_, "", !project_.api->pace().IsScarce()};
      for (const store::Merge& merge : merges) {
        if (std::ranges::none_of(merge.parts, [&](const store::MergePart& part) {
              return part.number == pull.number && part.sha == sha_;
            }))
          continue;
        parts.merge_waits_for = merge.waiting;
        if (merge.cleared) cleared = &merge;
      }
      const bool worth_one = pull.comment_id != 0 || !runs_.empty() || pull.hold != store::Hold::kNone ||
                             !project_.Read().HasEventFor(project_.repo, sha_);
      if (worth_one && !project_.agenda.TryItem(fmt::format("the comment on #{}", pull.number),
                                                [&] { stopped_ = !SendComment(pull, ReportComment(parts)); }))
        incomplete_ = true;
      if (stopped_) return false;
      // Anyone can open a fork's pull request at another's head.
      if (pull.open && (!worst || (triage.verdict > worst->verdict && pull.hold != store::Hold::kApproval)))
        worst = std::move(triage);
    }
    triage_ = worst ? std::move(*worst) : project_.judge.Assess(project_.repo, sha_, "", false);
    // Once its pull request is closed, the gate's last word stands.
    const bool gated = worst || (!runs_.empty() && (pulls.empty() || posted_[kGateContext].state != "success"));
    return !gated || SendStatus(GateStatus(project_, triage_, cleared), false);
  }

  bool SendDetails() {
    std::vector<store::CommitStatus> wanted =
        JobStatuses(project_, project_.judge.ResultsOf(project_.repo, sha_), triage_);
    std::map<std::string, store::CommitStatus> left = posted_;
    left.erase(kGateContext);
    for (const store::CommitStatus& status : wanted) left.erase(status.context);
    if (std::ranges::all_of(runs_, [](const model::Run& run) { return run.conclusion.has_value(); })) {
      for (const auto& [context, status] : left)
        wanted.push_back({context, "success", "A later attempt has taken its place", status.target_url});
    }
    std::erase_if(wanted, [&](const store::CommitStatus& status) { return posted_[status.context] == status; });
    std::ranges::stable_sort(wanted, {}, [](const store::CommitStatus& status) {
      return std::pair(status.state == "pending", status.state == "success");
    });
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (i == kDetailsAtOnce || !SendStatus(wanted[i], true)) return false;
    }
    return true;
  }

  // A comment could not be written, as in a locked conversation. That holds up no status.
  bool incomplete() const { return incomplete_; }

 private:
  bool SendComment(store::Pull pull, const std::string& text) {
    const std::string digest = Hex(Sha256(text));
    if (digest == pull.comment_digest) return true;
    if (!project_.MayWrite()) return false;
    Api& api = *project_.api;
    // If the answer to this write is lost, what the comment says is not known.
    pull.comment_digest.clear();
    project_.engine.store().Commit([&](store::Writer& writer) { writer.SetComment(pull); });
    if (pull.comment_id == 0 || !api.EditComment(pull.comment_id, text)) {
      pull.comment_id = api.FindComment(pull.number, kReportMarker);
      if (pull.comment_id == 0 || !api.EditComment(pull.comment_id, text))
        pull.comment_id = api.AddComment(pull.number, text);
    }
    pull.comment_digest = digest;
    project_.engine.store().Commit([&](store::Writer& writer) { writer.SetComment(pull); });
    return true;
  }

  bool SendStatus(const store::CommitStatus& status, bool detail) {
    if (posted_[status.context] == status) return true;
    if (!project_.MayWrite(detail)) return false;
    const auto record = [&](const store::CommitStatus& known) {
      project_.engine.store().Commit([&](store::Writer& writer) { writer.PutStatus(project_.repo, sha_, known); });
    };
    record({status.context});
    try {
      project_.api->SetStatus(sha_, status);
    } catch (const Error& error) {
      if (error.kind() != Error::kInvalid) throw;
      spdlog::warn("{}: the status '{}' of {} is given up: {}", project_.repo, status.context, sha_, error.what());
    }
    record(posted_[status.context] = status);
    for (const store::Merge& merge : detail ? std::vector<store::Merge>() : project_.Read().Merges(project_.repo)) {
      if (merge.cleared && merge.waiting.empty()) project_.agenda.Hasten(MergeTask(merge.number));
    }
    return true;
  }

  Project& project_;
  const std::string sha_;
  std::map<std::string, store::CommitStatus> posted_;
  std::vector<model::Run> runs_;
  insight::Triage triage_;
  bool stopped_ = false;
  bool incomplete_ = false;
};

}  // namespace

// One commit in a round, so that events and commands never wait for long.
void SendReports(Project& project) {
  for (const store::DueReport& due : project.Read().DueReports(project.repo)) {
    if (!project.MayWrite()) return;
    bool settled = false;
    project.agenda.TryItem(fmt::format("the report on {:.12}", due.sha), [&] {
      Report report(project, due.sha);
      if (!report.SendVerdicts()) return;
      const bool details_left = due.urgency == store::Urgency::kChanged || !report.SendDetails();
      if (details_left && due.urgency == store::Urgency::kDetails) {
        settled = project.MayWrite(true);  // otherwise the next commit's verdict may still have its turn
        return;
      }
      if (report.incomplete() && !details_left) return;
      settled = true;
      project.engine.store().Commit([&](store::Writer& writer) {
        writer.SettleReport(due, details_left ? std::optional(store::Urgency::kDetails) : std::nullopt);
      });
    });
    if (settled) return project.agenda.WakeBy(Now());
  }
}

}  // namespace weft::forge
