#pragma once

#include <string>
#include <string_view>

namespace weft {

/// One zstd frame, at the fastest level.
std::string Compress(std::string_view bytes);

/// Throws if `frame` is damaged or holds more than `limit` bytes.
std::string Decompress(std::string_view frame, size_t limit);

}  // namespace weft
