#include "api/routes.h"

namespace weft::api {
namespace {

Route DrainRoute(const char* verb, bool drained) {
  const auto drain = [drained](Call& call) {
    call.engine.Drain(call.captures.at(0), drained);
    const std::vector<model::Runner> runners = call.engine.Runners();
    return JsonReply(*std::ranges::find(runners, call.captures.at(0), &model::Runner::name));
  };
  return {"POST", fmt::format("/api/v1/runners/*/{}", verb), drain, Route::kSlow, Route::kText};
}

}  // namespace

Routes RunnerRoutes() {
  const auto list = [](Call& call) { return ListReply(call, "runners", call.engine.Runners()); };
  return {ForUsers({KeepingToRepo({"GET", "/api/v1/runners", list})}).front(), DrainRoute("drain", true),
          DrainRoute("resume", false)};
}

}  // namespace weft::api
