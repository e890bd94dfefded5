#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/git/mirror.h"

namespace weft::git {

constexpr const char* kWorkflowsFolder = ".github/workflows";

/// The commits that a mirror holds, for one thread and a short while. It never fetches. Where a function returns a
/// commit, empty means that there is none.
class Graph {
 public:
  explicit Graph(const Mirror& mirror);
  ~Graph();

  bool Has(const std::string& sha) const;
  std::string TipOf(const std::string& branch) const;  ///< As of the last fetch.
  std::string MergeBase(const std::string& one, const std::string& other) const;
  bool Contains(const std::string& tip, const std::string& sha) const;

  /// These REQUIRE commits that it has.
  std::string FirstParent(const std::string& sha) const;
  std::string TreeOf(const std::string& sha) const;
  std::string IdAt(const std::string& sha, const std::string& path) const;  ///< Of a file or folder.
  std::vector<std::string> WorkflowNames(const std::string& sha) const;     ///< The YAML files in kWorkflowsFolder.
  std::vector<std::string> ChangedPaths(const std::string& before, const std::string& after) const;

  /// These make a commit in the mirror alone, or none if there is a conflict. The same two give the same merge.
  std::string Merge(const std::string& base, const std::string& head) const;
  std::string CherryPick(const std::string& sha, const std::string& onto) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft::git
