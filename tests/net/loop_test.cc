#include <csignal>

#include "harness.h"

namespace weft::net {
namespace {

TEST(Loop, RunsTasksInTheOrderPostedFromAnyThread) {
  Loop loop;
  std::string order;
  loop.Post([&] {
    loop.Post([&] { order += 'b'; });
    std::thread([&] { loop.Post([&] { order += 'c'; }); }).join();
    loop.Post([&] { loop.Stop(); });
    order += 'a';
  });
  loop.Run();
  EXPECT_EQ(order, "abc");
}

TEST(Loop, HandlesEachSignal) {
  Loop loop;
  std::vector<int> seen;
  loop.OnSignals({SIGUSR1, SIGUSR2}, [&](int signal) {
    seen.push_back(signal);
    if (signal == SIGUSR2) return loop.Stop();
    raise(SIGUSR2);
  });
  raise(SIGUSR1);
  loop.Run();
  EXPECT_THAT(seen, ElementsAre(SIGUSR1, SIGUSR2));
}

TEST(Timer, OnlyTheLatestStartCounts) {
  Loop loop;
  std::string fired;
  Timer cancelled(loop);
  Timer distant(loop);
  auto destroyed = std::make_unique<Timer>(loop);
  auto timer = std::make_unique<Timer>(loop);
  cancelled.Start(Duration(0), [&] { fired += "cancelled "; });
  distant.Start(Duration::max(), [&] { fired += "distant "; });
  destroyed->Start(Duration(0), [&] { fired += "destroyed "; });
  timer->Start(Duration(0), [&] { fired += "replaced "; });
  timer->Start(Duration(1), [&] {
    timer->Start(Duration(1), [&] {
      timer.reset();
      fired += "second";
      loop.Stop();
    });
    fired += "first ";
  });
  cancelled.Cancel();
  destroyed.reset();
  loop.Run();
  EXPECT_EQ(fired, "first second");
}

}  // namespace
}  // namespace weft::net
