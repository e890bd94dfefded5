#pragma once

#include <functional>
#include <map>
#include <memory>

#include "weft/model/job.h"
#include "weft/net/loop.h"

namespace weft::api {

// Requests that wait for a run to change. Each is tried at once, again after each change that may matter to it, and
// a last time when its time is up. For the loop's thread.
class LongPolls {
 public:
  // Answers the request or not, and then tells `done` which. With `last` it has to answer.
  using Attempt = std::function<void(bool last, std::function<void(bool answered)> done)>;

  explicit LongPolls(net::Loop& loop) : loop_(loop) {}

  // Returns the function that gives the poll up.
  std::function<void()> Start(model::RunId run, bool only_its_end, Duration patience, Attempt attempt);

  void Notify(model::RunId run, bool completed);

 private:
  struct Poll;
  using PollPtr = std::shared_ptr<Poll>;

  void Try(const PollPtr& poll);
  void End(const PollPtr& poll);

  net::Loop& loop_;
  std::map<std::pair<model::RunId, const Poll*>, PollPtr> polls_;
};

}  // namespace weft::api
