#include "chaos/cluster.h"

#include <gtest/gtest.h>

#include "weft/base/overloaded.h"

namespace weft::scheduler {

void Cluster::AddHost(const std::string& name, std::vector<std::string> labels, int slots, model::Hardware hardware) {
  hosts[name].hello = {.name = name, .labels = std::move(labels), .slots = slots, .hardware = std::move(hardware)};
  CrashRunner(hosts[name]);
}

void Cluster::Deliver(const Effects& effects) {
  Transaction& transaction = pending_.emplace_back(std::exchange(rider_, {}));
  transaction.effects = {effects.runs, effects.jobs};
  for (const Assign& assign : effects.assignments) {
    transaction.then_send.emplace_back(hosts.at(assign.runner).accepted,
                                       protocol::Encode(protocol::Assignment{assign.job}));
  }
  for (const Stop& stop : effects.stops) {
    transaction.then_send.emplace_back(hosts.at(stop.runner).accepted,
                                       protocol::Encode(protocol::Stop{stop.job, stop.force}));
  }
}

bool Cluster::Commit() {
  if (pending_.empty()) return false;
  Transaction& transaction = pending_.front();
  for (const RunRecord& record : transaction.effects.runs) stored_runs[record.run.id] = record;
  for (JobChange& change : transaction.effects.jobs) Apply(change, stored_jobs);
  if (const auto& report = transaction.report; report && report->log)
    stored_lines[report->job].insert(report->log->first_line);
  for (const auto& [link, bytes] : transaction.then_send) {
    if (link && !link->cut) link->down.push_back(bytes);
  }
  pending_.pop_front();
  return true;
}

bool Cluster::Dial(Host& host) {
  if (host.link && !host.link->cut) return false;
  host.link = std::make_shared<Link>();
  host.welcomed = false;
  host.hello.holding.assign(host.outbox->jobs().begin(), host.outbox->jobs().end());
  host.link->up.push_back(protocol::Encode(host.hello));
  return true;
}

void Cluster::Greet(Host& host, const protocol::Hello& hello) {
  if (host.accepted && host.accepted_session != hello.session) return Cut(host);  // the name is taken
  host.accepted = host.link;
  host.accepted_session = hello.session;
  host.link->down.push_back(protocol::Encode(protocol::Welcome{}));
  Handle(RunnerJoined{hello.name, hello.session, hello.labels, hello.slots, hello.holding, "", "", "", hello.hardware});
}

bool Cluster::DeliverUp(Host& host) {
  if (!host.link || host.link->up.empty()) return false;
  const protocol::Message message = protocol::Decode(host.link->up.front());
  host.link->up.pop_front();
  const auto take = [&](const protocol::Report& report) {
    rider_ = {.report = report, .then_send = {{host.link, protocol::Encode(protocol::Acknowledge{1})}}};
  };
  std::visit(
      Overloaded{[&](const protocol::Hello& hello) { Greet(host, hello); },
                 [&](const protocol::Report& report) {
                   take(report);
                   Deliver({});
                 },
                 [&](const protocol::Finish& finish) {
                   take(finish.report);
                   Handle(JobFinished{host.hello.name, finish.report.job, finish.conclusion, "", {}, finish.time});
                 },
                 [](const auto& /*other*/) { ADD_FAILURE(); }},
      message);
  return true;
}

bool Cluster::DeliverDown(Host& host) {
  if (!host.link || host.link->down.empty()) return false;
  const protocol::Message message = protocol::Decode(host.link->down.front());
  host.link->down.pop_front();
  std::visit(Overloaded{[&](const protocol::Welcome& /*welcome*/) {
                          host.welcomed = true;
                          host.outbox->Rewind();
                        },
                        [&](const protocol::Assignment& assignment) {
                          if (!host.outbox->Take(assignment.job)) return;
                          EXPECT_EQ(stored_jobs.at(assignment.job).job.runner_name, host.hello.name)
                              << "sent before it was stored";
                          host.running[assignment.job] = false;
                          ++starts[assignment.job];
                        },
                        [&](const protocol::Stop& stop) {
                          if (host.running.contains(stop.job)) host.running[stop.job] = true;
                        },
                        [&](const protocol::Acknowledge& stored) { host.outbox->Acknowledge(stored.count); },
                        [](const auto& /*other*/) { ADD_FAILURE(); }},
             message);
  Forward(host);
  return true;
}

void Cluster::Forward(Host& host) {
  if (!host.welcomed || host.link->cut) return host.outbox->Spool();
  while (auto message = host.outbox->Next()) host.link->up.push_back(std::move(*message));
}

void Cluster::Log(Host& host, model::JobId job) {
  host.outbox->Add(job, protocol::Encode(protocol::Report{.job = job, .log = {{written_lines[job]++, 1}}}), false);
  Forward(host);
}

void Cluster::End(Host& host, model::JobId job, Conclusion conclusion) {
  host.running.erase(job);
  true_results[job] = conclusion;
  host.outbox->Add(job, protocol::Encode(protocol::Finish{.report = {job}, .conclusion = conclusion, .time = now}),
                   true);
  Forward(host);
}

void Cluster::Cut(Host& host) {
  if (host.link) *host.link = {.cut = true};
}

bool Cluster::DaemonNoticesCut(Host& host) {
  if (!host.accepted || !host.accepted->cut) return false;
  host.accepted.reset();
  Handle(RunnerLeft{host.hello.name, now});
  return true;
}

void Cluster::CrashDaemon() {
  pending_.clear();
  runs = stored_runs;
  jobs = stored_jobs;
  for (auto& [name, host] : hosts) {
    Cut(host);
    host.accepted.reset();
  }
  Restart();
}

void Cluster::CrashRunner(Host& host) {
  Cut(host);
  const std::set<model::JobId> held = host.outbox ? host.outbox->jobs() : std::set<model::JobId>();
  host.running.clear();
  host.hello.session = std::to_string(++sessions_);
  host.outbox = std::make_unique<runner::Outbox>(spools_ / host.hello.name);
  std::ranges::set_difference(held, host.outbox->jobs(), std::inserter(forfeited, forfeited.end()));
}

}  // namespace weft::scheduler
