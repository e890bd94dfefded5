// Runners that run nothing, but speak the real protocol over real sockets; and a client that polls meanwhile.
// usage: fleet_bench URL RUNNER_TOKEN READ_TOKEN RUNNERS JOBS RUNS, once the daemon has that many jobs queued
#include <algorithm>
#include <atomic>
#include <list>
#include <thread>

#include "weft/base/compression.h"
#include "weft/net/channel.h"
#include "weft/net/client.h"
#include "weft/protocol/messages.h"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;
constexpr int kPools = 10;

// Three steps and a kilobyte of log.
std::string Outcome(model::JobId job, Time now) {
  protocol::Finish finish{.conclusion = model::Conclusion::kSuccess, .outputs = Json::object(), .time = now};
  std::string log;
  for (int64_t line = 0; line < 15; ++line)
    log += fmt::format("[{:2}/15] g++ -O2 -c src/kernel_{:016x}.cc -o build/{:06}.o\n", line,
                       std::hash<std::string>()(log) * job, job);
  finish.report = {job, std::vector<model::Step>(),
                   model::LogChunk{0, 15, {0, now.time_since_epoch().count()}, Compress(log)}};
  for (int step = 0; step < 3; ++step) {
    finish.report.steps->push_back({step + 1, fmt::format("Run make part{}", step), model::Status::kCompleted,
                                    model::Conclusion::kSuccess, now, now, step * 5, step * 5 + 5, Duration(2),
                                    4 << 20});
  }
  return protocol::Encode(std::move(finish));
}

class FakeRunner {
 public:
  FakeRunner(net::Loop& loop, const net::Endpoint& daemon, int number, std::function<void()> on_ready,
             std::function<void(int)> on_stored)
      : dialer_(loop, daemon), number_(number), on_stored_(std::move(on_stored)) {
    dialer_.Dial(protocol::kConnectPath, [this, on_ready = std::move(on_ready)](net::Dialer::Outcome outcome) {
      if (const auto* error = std::get_if<Error>(&outcome)) throw Error(*error);
      channel_ = std::move(std::get<0>(outcome));
      channel_->Start({[this](const std::string& bytes) { Receive(bytes); },
                       [](const std::string& why) { throw Error(Error::kUnavailable, "{}", why); }});
      on_ready();
    });
  }

  void Join() {
    const std::string name = fmt::format("runner-{}", number_);
    channel_->Send(protocol::Encode(
        protocol::Hello{.name = name, .session = name, .labels = {fmt::format("pool-{}", number_ % kPools)}}));
  }

  void Beat() { channel_->Send(protocol::Encode(protocol::Heartbeat{})); }

 private:
  // A real runner reads the rest of an assignment on a machine of its own, and this shares the daemon's.
  void Receive(const std::string& bytes) {
    if (protocol::TypeOf(bytes) == protocol::Assignment::kType)
      return channel_->Send(Outcome(std::stoll(bytes.substr(bytes.find("\"job\":") + 6, 20)), Now()));
    if (protocol::TypeOf(bytes) == protocol::Acknowledge::kType)
      on_stored_(std::get<protocol::Acknowledge>(protocol::Decode(bytes)).count);
  }

  net::Dialer dialer_;
  std::unique_ptr<net::Channel> channel_;
  const int number_;
  const std::function<void(int)> on_stored_;
};

// Each run in turn, 200 times a second. A poll's time counts from when it was due, so a stall counts for all it held
// up.
std::vector<double> Poll(const net::Endpoint& daemon, int runs, const std::atomic<bool>& done) {
  net::Client client(daemon);
  std::vector<double> milliseconds;
  for (Clock::time_point due = Clock::now(); !done; due += std::chrono::milliseconds(5)) {
    std::this_thread::sleep_until(due);
    if (!client.Send({.target = fmt::format("/api/v1/runs/{}", 1 + milliseconds.size() % runs)}).ok()) std::abort();
    milliseconds.push_back(std::chrono::duration<double, std::milli>(Clock::now() - due).count());
  }
  std::ranges::sort(milliseconds);
  return milliseconds;
}

void Measure(const std::vector<std::string>& words) {
  const int runners = std::stoi(words.at(4)), jobs = std::stoi(words.at(5)), runs = std::stoi(words.at(6));
  net::Loop loop;
  std::list<FakeRunner> fleet;
  int connected = 0, stored = 0;
  std::atomic<bool> done = false;
  std::vector<double> polls;
  std::thread poller;
  Clock::time_point began;
  net::Timer heart(loop);
  std::function<void()> beat = [&] {
    std::ranges::for_each(fleet, &FakeRunner::Beat);
    heart.Start(std::chrono::seconds(15), beat);
  };
  const auto on_ready = [&] {
    if (++connected < runners) return;
    began = Clock::now();
    poller = std::thread([&] { polls = Poll({words.at(1), words.at(3)}, runs, done); });
    std::ranges::for_each(fleet, &FakeRunner::Join);
    beat();
  };
  const auto on_stored = [&](int count) {
    if ((stored += count) >= jobs) loop.Stop();
  };
  for (int number = 0; number < runners; ++number)
    fleet.emplace_back(loop, net::Endpoint{words.at(1), words.at(2)}, number, on_ready, on_stored);
  loop.Run();
  const std::chrono::duration<double> took = Clock::now() - began;
  done = true;
  poller.join();
  fmt::print("{:.0f} jobs/s; polls {:.1f} ms at the median, {:.1f} ms at the 99th percentile, {:.0f} ms at worst\n",
             jobs / took.count(), polls[polls.size() / 2], polls[polls.size() * 99 / 100], polls.back());
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) { weft::Measure({argv, argv + argc}); }
