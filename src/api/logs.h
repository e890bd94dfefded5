#pragma once

#include <functional>
#include <string>

#include "weft/store/store.h"

namespace weft::api {

// Lines of a log, from 0.
struct LineRange {
  int64_t from = 0;
  int64_t to = 0;
};

bool HasExpiredLog(const store::Store& store, const model::Job& job);

// Yields whole lines, and at last nothing. Each piece is read in a transaction of its own, so a slow reader holds
// neither memory nor the database.
std::function<std::string()> LogPieces(const store::Store& store, model::JobId job, LineRange range, bool timestamps);

}  // namespace weft::api
