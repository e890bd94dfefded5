#pragma once

#include <string>

#include "weft/base/chore.h"
#include "weft/engine/engine.h"

namespace weft::forge {

/// Sends one outgoing webhook its stored notices, in order and at least once each. Thread-safe.
class Notifier {
 public:
  Notifier(store::Store& store, engine::Webhook hook, std::string base_url);

  void Wake() { chore_.Wake(); }

 private:
  void SendAll(const std::stop_token& stop);

  store::Store& store_;
  const engine::Webhook hook_;
  const std::string base_url_;
  BackOff back_off_{Duration(250)};
  Chore chore_;
};

}  // namespace weft::forge
