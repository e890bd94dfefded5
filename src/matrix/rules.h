#pragma once

#include <vector>

#include "weft/matrix/legs.h"

namespace weft::matrix {

/// The node that a job's matrix comes from: `strategy.matrix`, or all of `strategy` if that is computed.
const workflow::Node* MatrixSource(const workflow::Job& job);

/// Reports what makes `matrix`, the value of `node`, invalid, and returns the most legs that it can have.
size_t CheckMatrix(const expr::Value& matrix, const workflow::Node& node, workflow::Diagnostics& diagnostics);

inline bool IsAxis(std::string_view key) { return key != "include" && key != "exclude"; }

}  // namespace weft::matrix
