#pragma once

#include <string>
#include <vector>

namespace weft::git {

/// Which paths a sparse checkout has.
class SparseRules {
 public:
  /// Takes the arguments of `git sparse-checkout set`. With none, it has every path.
  SparseRules(const std::vector<std::string>& items, bool cone);

  bool empty() const { return rules_.empty(); }

  /// The text of .git/info/sparse-checkout.
  const std::string& text() const { return text_; }

  /// The last pattern that matches decides. If none does, the path goes with the folder above it: `inherited`.
  bool Includes(const std::string& path, bool is_folder, bool inherited) const;

 private:
  struct Rule {
    std::vector<std::string> parts;
    bool negated = false;
    bool folders_only = false;
  };

  void Add(std::string pattern);
  void AddCones(const std::vector<std::string>& folders);

  std::vector<Rule> rules_;
  std::string text_;
};

}  // namespace weft::git
