#include "weft/base/compression.h"

#include <memory>

#include <zstd.h>

#include "weft/base/error.h"

namespace weft {

std::string Compress(std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  const size_t bound = ZSTD_compressBound(bytes.size());
  const auto frame = std::make_unique_for_overwrite<char[]>(bound);
  const size_t size = ZSTD_compressCCtx(context.get(), frame.get(), bound, bytes.data(), bytes.size(), 1);
  if (ZSTD_isError(size) != 0) throw Error(Error::kSystem, "cannot compress: {}", ZSTD_getErrorName(size));
  return {frame.get(), size};
}

std::string Decompress(std::string_view frame, size_t limit) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size <= limit) {
    std::string bytes(size, '\0');
    if (ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()) == size) return bytes;
  }
  throw Error(Error::kSystem, "compressed data is damaged");
}

}  // namespace weft
