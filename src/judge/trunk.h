#pragma once

#include <map>
#include <unordered_map>

#include "judge/diagnoser.h"
#include "weft/git/graph.h"
#include "weft/insight/triage.h"

namespace weft::judge {

// Throws InvalidFile.
workflow::GatePolicy GatePolicyAt(const git::Mirror& mirror, const std::string& sha);

// What a base branch's commits have shown, as of one moment.
class Trunk : public insight::Archive {
 public:
  Trunk(store::Reader reader, Diagnoser& diagnoser, const git::Graph& graph, std::string repo, std::string tip,
        std::vector<std::string> patterns)
      : reader_(std::move(reader)),
        diagnoser_(diagnoser),
        graph_(graph),
        repo_(std::move(repo)),
        tip_(std::move(tip)),
        patterns_(std::move(patterns)) {}

  // The commit that a run's failures are compared with; empty if there is none.
  std::string StartFor(const std::string& head, const std::optional<std::string>& merged_with);

  model::Diagnosis DiagnosisOf(model::JobId job) override { return diagnoser_.Recall(reader_, job, patterns_); }
  std::optional<Baseline> BaselineOf(const model::Run& run, const model::Result& job) override;
  std::optional<model::Flip> FlipOf(const model::Result& job, const std::string& signature) override;

  // A job's attempts on a commit itself, the newest first. Some may have given no verdict.
  const std::vector<store::Attempt>& AttemptsAt(const std::string& sha, const std::string& path,
                                                const std::string& identity);
  const std::string& ParentOf(const std::string& sha);
  const store::Reader& reader() const { return reader_; }

 private:
  using Attempts = std::unordered_map<std::string, std::vector<store::Attempt>>;

  bool Contains(const std::string& sha);

  const store::Reader reader_;
  Diagnoser& diagnoser_;
  const git::Graph& graph_;
  const std::string repo_;
  const std::string tip_;
  const std::vector<std::string> patterns_;
  std::map<std::pair<std::string, std::string>, Attempts> attempts_;
  std::map<std::string, std::string> parents_;
  std::map<std::string, std::string> merge_bases_;
  std::map<std::string, std::vector<model::Flip>> flips_;
};

}  // namespace weft::judge
