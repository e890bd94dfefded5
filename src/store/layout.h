#pragma once

namespace weft::store {

// Within a data folder.
constexpr const char* kDatabaseFile = "weft.db";
constexpr const char* kFilesFolder = "files";

}  // namespace weft::store
