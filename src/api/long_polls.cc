#include "api/long_polls.h"

#include <vector>

namespace weft::api {

struct LongPolls::Poll {
  Poll(net::Loop& loop, model::RunId watched, bool until_end, Attempt action)
      : run(watched), only_its_end(until_end), attempt(std::move(action)), timer(loop) {}

  const model::RunId run;
  const bool only_its_end;
  const Attempt attempt;
  net::Timer timer;
  bool trying = false;
  bool stale = false;  // something happened during the attempt, which may have missed it
  bool expired = false;
};

std::function<void()> LongPolls::Start(model::RunId run, bool only_its_end, Duration patience, Attempt attempt) {
  const auto poll = std::make_shared<Poll>(loop_, run, only_its_end, std::move(attempt));
  polls_[{run, poll.get()}] = poll;
  poll->timer.Start(patience, [this, weak = std::weak_ptr(poll)] {
    const PollPtr due = weak.lock();
    due->expired = true;
    Try(due);
  });
  Try(poll);
  return [this, weak = std::weak_ptr(poll)] {
    if (const PollPtr abandoned = weak.lock()) End(abandoned);
  };
}

void LongPolls::Try(const PollPtr& poll) {
  poll->stale = poll->trying;
  if (std::exchange(poll->trying, true)) return;
  poll->attempt(poll->expired, [this, weak = std::weak_ptr(poll)](bool answered) {
    const PollPtr tried = weak.lock();
    if (!tried) return;
    tried->trying = false;
    if (answered) return End(tried);
    if (tried->stale) Try(tried);
  });
}

void LongPolls::End(const PollPtr& poll) { polls_.erase({poll->run, poll.get()}); }

void LongPolls::Notify(model::RunId run, bool completed) {
  std::vector<PollPtr> woken;
  for (auto entry = polls_.lower_bound({run, nullptr}); entry != polls_.end() && entry->first.first == run; ++entry) {
    if (completed || !entry->second->only_its_end) woken.push_back(entry->second);
  }
  for (const PollPtr& poll : woken) Try(poll);
}

}  // namespace weft::api
