#pragma once

#include <functional>
#include <memory>

#include "weft/base/files.h"
#include "weft/store/reader.h"
#include "weft/store/writer.h"

namespace weft::store {

/// A data folder: its database, and the files that the database names. Thread-safe.
///
/// One thread writes. Changes that queue up during a commit share the next, so a burst costs few syncs.
class Store {
 public:
  using Change = std::function<void(Writer&)>;

  /// Makes the folder if need be, locks it and migrates it. Throws kConflict if another process has it.
  explicit Store(const Path& folder);

  /// Commits what is queued, unless the disk refuses.
  ~Store();

  /// Queues a change that must not be lost: if the disk refuses it, it is tried until it goes through, and so it may
  /// run more than once. `committed` is then called on the writer's thread. Changes commit in the order given.
  void Write(Change change, std::function<void()> committed);

  /// Like Write, but it costs no sync of its own: it goes with the next commit, or else within a second.
  void WriteSoon(Change change);

  /// Commits a change and waits for that. If it throws, or the disk refuses it, nothing of it is kept and this throws.
  void Commit(const Change& change);

  /// Throws while the disk refuses writes, so that a request is turned away and not left waiting.
  void CheckWritable() const;

  /// The same, and also while the disk is nearly full: for new work.
  void CheckHasRoom() const;

  /// Moves the write-ahead log into the database, which shrinks only then. It waits for nobody.
  void Checkpoint() const;

  Reader Read() const;

  const Path& folder() const;

  /// For files on their way in. It is emptied at each start.
  Path ScratchFolder() const;

  /// Moves a file in from the scratch folder, durably, and returns the name to record for it.
  std::string KeepFile(const Path& file);
  Path PathOf(const std::string& name) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft::store
