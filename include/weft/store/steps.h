#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weft/model/job.h"

/// Steps are most of what is stored, so each is a JSON list of its members in order, with times as numbers. A member
/// may be added to model::Step only at its end.
namespace weft::store {

std::string PackSteps(const std::vector<model::Step>& steps);
std::vector<model::Step> UnpackSteps(std::string_view text);

}  // namespace weft::store
