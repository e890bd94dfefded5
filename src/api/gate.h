#pragma once

#include <string>
#include <unordered_map>

#include "api/routes.h"

namespace weft::api {

// Tells who is calling, and what they may. For the loop's thread.
class Gate {
 public:
  explicit Gate(engine::Engine& engine) : engine_(engine) {}

  // Null if the request shows no token that this daemon knows.
  engine::CallerPtr Authenticate(const net::Request& request) const;

  // The answer to such a request.
  net::Response TurnAway(const net::Request& request);

 private:
  engine::Engine& engine_;
  std::unordered_map<std::string, int> failures_;  // by address, since `counted_from_`
  Time counted_from_;
};

// These throw the refusal. What a token's repository puts out of its reach seems not to exist.
void CheckRole(const engine::Caller& caller, model::Role needed);
void CheckReach(const Route& route, const Call& call);

}  // namespace weft::api
