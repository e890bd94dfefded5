#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "weft/base/time.h"

namespace weft::forge {

// When each of one thread's tasks is next to be tried. A task that fails is put off for longer each time.
class Agenda {
 public:
  explicit Agenda(std::string repo) : repo_(std::move(repo)) {}

  // Does the task unless it has been put off. False if it was, or failed.
  bool Try(const std::string& task, const std::function<void()>& work);

  // The same for one of a task's items, but an outage is left for the whole task to wait out.
  bool TryItem(const std::string& item, const std::function<void()>& work);

  void PutOff(const std::string& task, Duration time);
  void BackOff(const std::string& task);  // as after a failure
  void Hasten(const std::string& task);
  bool IsDue(const std::string& task) const;

  void BeginRound();
  void WakeBy(Time time);
  Time NextRound() const;

  // For any thread: the fault of some task that is failing.
  std::string Problem() const;

 private:
  struct Entry {
    Time due;
    int setbacks = 0;
  };

  bool Attempt(const std::string& task, const std::function<void()>& work, bool passes_outages);

  const std::string repo_;
  std::map<std::string, Entry> entries_;
  Time round_began_;
  Time wake_by_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> faults_;
};

}  // namespace weft::forge
