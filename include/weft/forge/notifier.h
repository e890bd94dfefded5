#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "weft/engine/engine.h"

namespace weft::forge {

/// Sends one outgoing webhook its stored notices, in order and at least once each. Thread-safe.
class Notifier {
 public:
  Notifier(store::Store& store, engine::Webhook hook, std::string base_url);

  void Wake();

 private:
  void Work(const std::stop_token& stop);
  void SendAll(const std::stop_token& stop);

  store::Store& store_;
  const engine::Webhook hook_;
  const std::string base_url_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool woken_ = true;
  std::jthread thread_;
};

}  // namespace weft::forge
