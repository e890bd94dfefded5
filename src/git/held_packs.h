#pragma once

#include <string>
#include <vector>

#include "git/disk.h"
#include "git/library.h"

namespace weft::git {

/// The packs that Weft put in a work tree, and a record by which it knows whether a job has harmed them.
class HeldPacks {
 public:
  static constexpr const char* kFileName = "weft-packs";

  /// Reads the record and checks the packs against it. If any is missing or altered, none is held.
  explicit HeldPacks(const Path& git_folder);

  /// See WorkTree::Holding. Also empty once the packs have grown so much that a fresh one should replace them.
  const std::string& holding() const { return holding_; }

  /// Removes every object but those of the held packs or, without `keep`, those too.
  void Sweep(bool keep);

  /// Copies a pack in and indexes it, which verifies it.
  void Add(const Path& file);

  /// Merges the later packs if there are many, and writes the record.
  void Save(git_repository* repository, const std::string& holding);

 private:
  struct Held {
    std::string name;
    std::string stamp;   ///< Of its files' status: quick to check, but git touches packs that it does not change.
    std::string digest;  ///< Of their bytes.
  };

  bool Load();
  bool Overgrown() const;
  void Hold(const std::string& name);
  std::vector<Path> FilesOf(const std::string& name) const;
  std::string StampOf(const std::string& name) const;
  std::string DigestOf(const std::string& name) const;

  const Path record_;
  const Path folder_;
  std::string holding_;
  std::vector<Held> packs_;  ///< Oldest first.
};

}  // namespace weft::git
