#include "support/scratch.h"

namespace weft::testing {

Scratch::Scratch() : root_(std::filesystem::canonical(std::filesystem::temp_directory_path())) { MakeFolders(path()); }

Path Scratch::Write(const Path& name, std::string_view content) const {
  Path file = path() / name;
  MakeFolders(file.parent_path());
  WriteFile(file, content);
  return file;
}

}  // namespace weft::testing
