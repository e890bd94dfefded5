#pragma once

#include <deque>

#include "runner/outbox.h"
#include "scheduler/world.h"
#include "support/scratch.h"
#include "weft/protocol/messages.h"

namespace weft::scheduler {

/// A World in which nothing happens at once. Records wait for a commit and messages for delivery, each a step of its
/// own, so that a crash or a cut can fall between any two. Scheduler, messages and outboxes are the product's.
class Cluster : public World {
 public:
  /// One connection. Each end notices a cut by itself.
  struct Link {
    std::deque<std::string> up, down;
    bool cut = false;
  };
  using LinkPtr = std::shared_ptr<Link>;

  struct Host {
    protocol::Hello hello;
    std::unique_ptr<runner::Outbox> outbox;
    std::map<model::JobId, bool> running;  ///< Whether it has been told to stop.
    LinkPtr link;
    bool welcomed = false;
    LinkPtr accepted;  ///< The connection that the daemon takes to be this runner's.
    std::string accepted_session;
  };

  void AddHost(const std::string& name, std::vector<std::string> labels, int slots, model::Hardware hardware);

  /// These say whether there was anything to do.
  bool Commit();
  bool Dial(Host& host);
  bool DeliverUp(Host& host);
  bool DeliverDown(Host& host);
  bool DaemonNoticesCut(Host& host);

  void Log(Host& host, model::JobId job);
  void End(Host& host, model::JobId job, Conclusion conclusion);
  static void Cut(Host& host);
  void CrashDaemon();
  void CrashRunner(Host& host);

  std::map<std::string, Host> hosts;

  /// What is on the daemon's disk.
  std::map<model::RunId, RunRecord> stored_runs;
  std::map<model::JobId, model::JobRecord> stored_jobs;
  std::map<model::JobId, std::set<int64_t>> stored_lines;

  std::map<model::JobId, int64_t> written_lines;
  std::map<model::JobId, Conclusion> true_results;
  std::set<model::JobId> forfeited;  ///< Its runner crashed before its end was spooled or stored.

 private:
  struct Transaction {
    Effects effects;
    std::optional<protocol::Report> report;
    std::vector<std::pair<LinkPtr, std::string>> then_send;
  };

  void Deliver(const Effects& effects) override;
  void Greet(Host& host, const protocol::Hello& hello);
  static void Forward(Host& host);

  testing::Scratch spools_;
  std::deque<Transaction> pending_;
  Transaction rider_;
  int sessions_ = 0;
};

}  // namespace weft::scheduler
