#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "weft/store/store.h"

/// A run's jobs, packed so that a view can read thousands of runs.
namespace weft::history {

struct Leg {
  std::string identity;
  std::string name;
  std::string key;
  std::string labels;  ///< As JSON.
};
BOOST_DESCRIBE_STRUCT(Leg, (), (identity, name, key, labels))

/// As the grid's letters.
enum class State : char {
  kAbsent = '.',
  kQueued = 'q',
  kRunning = 'r',
  kPassed = 's',
  kFailed = 'f',
  kTimedOut = 't',
  kCancelled = 'c',
  kSkipped = 'k',
  kAllowed = 'a',  ///< It failed under continue-on-error.
  kFlaky = 'x',    ///< Of a commit's attempts together.
};

inline bool HasFailed(State state) {
  return state == State::kFailed || state == State::kTimedOut || state == State::kAllowed;
}

/// One attempt. It is stored as it lies in memory.
struct Cell {
  model::JobId job = 0;
  int64_t started_at = 0;  ///< In milliseconds since 1970; 0 if it has not.
  int32_t queued_ms = 0;
  int32_t duration_ms = 0;  ///< So far, if it is running.
  int32_t leg = 0;
  State state = State::kAbsent;
  bool latest = true;
  int16_t padding = 0;
};
static_assert(sizeof(Cell) == 32);

/// Stores a finished run's summary. Without one it is read from its jobs, which is only slower.
void Summarize(store::Writer& writer, model::RunId run);

/// Reads runs' summaries for one view, and numbers their legs across them.
class Summaries {
 public:
  /// Legs that agree in `by` get one number.
  explicit Summaries(store::Store& store, std::string Leg::*by = &Leg::identity)
      : store_(store), reader_(store.Read()), by_(by) {}

  /// Their `leg` is an index into legs().
  std::vector<Cell> CellsOf(model::RunId run);

  /// Each as the first run to have it names it.
  const std::vector<Leg>& legs() const { return legs_; }
  const store::Reader& reader() const { return reader_; }

 private:
  std::vector<int32_t> Number(const std::vector<Leg>& layout);

  store::Store& store_;
  const store::Reader reader_;
  std::string Leg::*const by_;
  std::vector<Leg> legs_;
  std::unordered_map<std::string, int32_t> numbers_;
  std::map<std::string, std::vector<int32_t>> layouts_;
};

}  // namespace weft::history
