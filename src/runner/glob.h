#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weft/base/files.h"

namespace weft::runner {

// The path patterns of hashFiles and of the artifact and cache actions: one a line, with *, ?, [...] and **, a
// leading ! to exclude and a leading ~ for the home folder. A folder that matches stands for all below it.
class Glob {
 public:
  struct Options {
    bool hidden = true;

    // If set, links that stay below it are followed and the others are listed in `escaping`.
    Path follow_within;
  };
  struct Found {
    std::vector<Path> paths;  // files, folders and links, sorted depth first
    std::vector<Path> escaping;
  };

  Glob(std::string_view patterns, const Path& base, const Path& home);

  // Where searching starts: each including pattern up to its first wildcard, less those inside another.
  const std::vector<Path>& roots() const { return roots_; }

  Found Search(const Options& options) const;
  Found SearchRoot(const Path& root, const Options& options) const;

 private:
  struct Pattern {
    bool excludes = false;
    std::vector<std::string> parts;
  };
  enum Fit { kNone, kBelow, kWhole };  // kBelow: only something below the path could match

  static Fit Compare(const Pattern& pattern, size_t part, const std::vector<std::string>& path, size_t level);
  Fit Judge(const std::vector<std::string>& path) const;
  void Walk(const Path& path, std::vector<std::string>& parts, std::vector<Path>& linked, const Options& options,
            Found& found) const;

  std::vector<Pattern> patterns_;
  std::vector<Path> roots_;
};

// What hashFiles gives: SHA-256 over the digests of the workspace's files that match, or nothing if none does.
std::string HashFiles(const std::vector<std::string>& patterns, const Path& workspace);

// Whether a name fits a pattern that may also hold {a,b} choices, or start with ! for the opposite.
bool MatchesName(const std::string& pattern, const std::string& name);

}  // namespace weft::runner
