#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <set>

#include "engine/intake.h"
#include "weft/base/workers.h"
#include "weft/engine/engine.h"
#include "weft/protocol/messages.h"
#include "weft/scheduler/scheduler.h"

namespace weft::engine {

// Feeds the scheduler, stores its records, and only then lets its orders out. It belongs to the loop's thread.
class Dispatcher {
 public:
  // Sends bytes on the connection that a runner had when this was made, if that is still up.
  using Sender = std::function<void(std::string)>;

  // What else belongs in an event's transaction, and what follows it. `change` returns the run that it changed.
  struct Rider {
    std::function<std::optional<model::RunId>(store::Writer&)> change;
    std::function<void()> committed;
  };

  Dispatcher(net::Loop& loop, Engine& engine, bool standalone);

  void Restore();

  // Throws what the scheduler does. Without an event, it only keeps the rider in order with all else.
  void Handle(std::optional<scheduler::Event> event, Rider rider = {});

  // Calls back with the run once it is on disk. A key that has been seen gives its first run.
  void Submit(Draft draft, const std::string& idempotency_key, std::function<void(model::RunId)> stored);

  // For other threads: runs `task(promise)` on the loop, and waits until it keeps the promise or throws.
  template <typename T, typename Task>
  T Await(Task task) {
    const auto promise = std::make_shared<std::promise<T>>();
    std::future<T> outcome = promise->get_future();
    loop_.Post([promise, &task] {
      try {
        task(promise);
      } catch (const std::exception&) {
        promise->set_exception(std::current_exception());
      }
    });
    return outcome.get();
  }

  // For any thread: what `question(scheduler)` gives on the loop.
  template <typename Question>
  auto Ask(Question question) {
    if (loop_.IsCurrent()) return question(scheduler_);
    return Await<decltype(question(scheduler_))>(
        [&](const auto& promise) { promise->set_value(question(scheduler_)); });
  }

  model::RunId ReserveRunIds(int64_t count) { return std::exchange(last_run_id_, last_run_id_ + count) + 1; }

  // For questions. Events go through Handle.
  scheduler::Scheduler& scheduler() { return scheduler_; }
  const Tallies& tallies() const { return tallier_.tallies(); }

  std::function<Sender(const std::string& runner)> find_sender;
  std::function<void(model::RunId, bool completed)> on_change;
  std::string certificate;  // for each Assignment

 private:
  struct Batch;

  void Abandon(model::RunId run, const std::string& cause);
  void AddNotices(store::Writer& writer, const model::Run& run) const;  // on the writer's thread
  void FetchElsewhere(scheduler::Fetch request);
  void PrepareOrders(Batch& batch);
  void Release(Batch& batch);
  void ArmTimer();

  net::Loop& loop_;
  Engine& engine_;
  const bool standalone_;
  scheduler::Scheduler scheduler_;
  model::RunId last_run_id_;
  Tallier tallier_;

  // Submissions on their way to the disk, which a query would miss.
  std::map<std::string, model::RunId> unsaved_keys_;
  std::map<std::pair<std::string, std::string>, int> unsaved_numbers_;

  net::Timer timer_;
  std::optional<Time> armed_for_;
  Duration time_skipped_ = TimeSkipped();
  Workers fetchers_{64};
};

}  // namespace weft::engine
