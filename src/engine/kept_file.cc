#include "engine/kept_file.h"

namespace weft::engine {

void CommitWithFile(store::Store& store, const Path& file, const FileChange& change) {
  const std::string name = file.empty() ? "" : store.KeepFile(file);
  std::vector<std::string> unused;
  try {
    store.Commit([&](store::Writer& writer) { unused = change(writer, name); });
  } catch (const std::exception&) {
    if (!name.empty()) RemoveTree(store.PathOf(name));
    throw;
  }
  for (const std::string& old : unused) RemoveTree(store.PathOf(old));
}

}  // namespace weft::engine
