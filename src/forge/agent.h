#pragma once

#include <mutex>

#include "forge/project.h"
#include "weft/base/chore.h"

namespace weft::forge {

// The thread that works for one repository, in rounds.
class Agent {
 public:
  Agent(engine::Engine& engine, judge::Judge& judge, const store::Repository& repository, std::unique_ptr<Api> api,
        std::string base_url, std::function<void()> on_change);

  // Takes note of what the forge has already, if that has not been done. REQUIRES: it has not started.
  void LookAround();
  void Start();
  void Stop() { chore_.Stop(); }

  // These are thread-safe.
  void Wake() { chore_.Wake(); }
  std::string Problem() const { return project_.agenda.Problem(); }
  std::shared_ptr<App> app() const { return project_.api ? project_.api->app() : nullptr; }

 private:
  void Round();
  void Repeat(const std::string& task, Duration period, const std::function<void()>& work);
  void Empty(store::Tray tray, void (*handle)(Project&, const store::Letter&));

  Project project_;
  Chore chore_;
};

}  // namespace weft::forge
