#include "weft/model/log.h"

#include "weft/base/compression.h"
#include "weft/base/text.h"

namespace weft::model {

std::string LogChunk::Text(int64_t from, int64_t to, bool timestamps) const {
  std::string all = Decompress(frame, kMaxLogChunkBytes);
  if (from <= first_line && to >= first_line + lines && !timestamps) return all;
  std::string text;
  std::string stamp;
  std::string_view rest = all;
  size_t next_time = 0;
  for (int64_t offset = 0; !rest.empty() && first_line + offset < to; ++offset) {
    for (; timestamps && next_time + 1 < times.size() && times[next_time] <= offset; next_time += 2) {
      stamp = FormatTime(Time(Duration(times[next_time + 1]))) + " ";
    }
    const std::string_view line = TakeLine(rest);
    if (first_line + offset >= from) text.append(stamp).append(line).append("\n");
  }
  return text;
}

}  // namespace weft::model
