#pragma once

#include <string>
#include <unordered_map>

#include "api/sessions.h"

namespace weft::api {

// Tells who is calling, and what they may. For the loop's thread.
class Gate {
 public:
  explicit Gate(engine::Engine& engine) : engine_(engine), sessions_(engine.keys()) {}

  // The caller is null if the request shows nothing that lets it in.
  std::pair<engine::CallerPtr, Pass> Authenticate(const net::Request& request);

  // The answer to such a request.
  net::Response TurnAway(const net::Request& request);

  Sessions& sessions() { return sessions_; }

 private:
  engine::Engine& engine_;
  Sessions sessions_;
  std::unordered_map<std::string, int> failures_;  // by address, since `counted_from_`
  Time counted_from_;
};

// These throw the refusal. What a token's repository puts out of its reach seems not to exist.
void CheckRole(const engine::Caller& caller, model::Role needed);
void CheckPass(const Route& route, const Call& call);
void CheckReach(const Route& route, const Call& call);

}  // namespace weft::api
