#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "weft/base/limits.h"
#include "weft/expr/value.h"
#include "weft/model/log.h"
#include "weft/model/run.h"

/// What daemon and runner say over their WebSocket. A runner and its slots use the same messages.
///
/// A message is a line with its type, a line of JSON, and then any bytes that it carries. The protocol grows by
/// fields and types that the other side may ignore; only a change that it may not ignore raises kVersion.
namespace weft::protocol {

constexpr int kVersion = 1;
constexpr const char* kConnectPath = "/api/v1/runners/connect";

/// The runner's first message on each connection.
struct Hello {
  static constexpr std::string_view kType = "hello";
  int version = kVersion;
  std::string name;
  std::string session;
  std::vector<std::string> labels;
  int slots = 1;
  std::vector<model::JobId> holding;
  std::string daemon;  ///< The `instance` that gave it those jobs and whatever else it has to report.
  std::string pause;   ///< As in Pause.
  model::Hardware hardware;
  bool disposable = false;            ///< Once it has left, nothing need be known of it.
  std::optional<Duration> time_left;  ///< Until its machine is taken from it.
};
BOOST_DESCRIBE_STRUCT(Hello, (),
                      (version, name, session, labels, slots, holding, daemon, pause, hardware, disposable, time_left))

/// The daemon's answer. From now on each side drops the connection after `timeout` of silence.
struct Welcome {
  static constexpr std::string_view kType = "welcome";
  Duration timeout{};
  std::string instance;  ///< Job ids mean something only within it. It changes when a backup is restored.
};
BOOST_DESCRIBE_STRUCT(Welcome, (), (timeout, instance))

/// The daemon's other answer.
struct Refusal {
  static constexpr std::string_view kType = "refusal";
  std::string message;
  bool drop_jobs = false;  ///< Its jobs are another instance's. It may join once it is rid of them.
  bool name_taken = false;
};
BOOST_DESCRIBE_STRUCT(Refusal, (), (message, drop_jobs, name_taken))

/// The runner sends these, and the daemon echoes them.
struct Heartbeat {
  static constexpr std::string_view kType = "heartbeat";
};
BOOST_DESCRIBE_STRUCT(Heartbeat, (), ())

/// The runner takes no jobs for now. The daemon echoes it after the last Assignment.
struct Pause {
  static constexpr std::string_view kType = "pause";
  std::string why;  ///< As in "it is draining". Empty: it takes jobs again.
};
BOOST_DESCRIBE_STRUCT(Pause, (), (why))

struct Assignment {
  static constexpr std::string_view kType = "assignment";
  model::JobId job = 0;
  std::string key;    ///< Of the job in `workflow`.
  std::string token;  ///< Opens the routes of job_routes.h while the job runs.
  Time time;          ///< The daemon's clock. The job's times are counted on from it, so clocks need not agree.
  model::Origin origin;
  std::vector<std::string> labels;
  bool ad_hoc = false;
  expr::Value contexts;  ///< github, inputs, vars, needs, strategy, matrix and secrets
  bool debug = false;
  std::vector<std::string> gpus;  ///< Of the runner's.
  bool asked_for_gpus = false;    ///< The policy gave their number, so a container gets them unasked.
  bool reproduction = false;      ///< Its token only reads, and its workspace is kept.
  Limits limits;
  std::string certificate;   ///< The daemon's, in PEM, if it is its own authority.
  std::string forge_ticket;  ///< If set, the daemon gives a GITHUB_TOKEN for it.
  bool foreign = false;      ///< Its code is a fork's.
  std::string workflow;      ///< The file's text, carried as bytes.
};
BOOST_DESCRIBE_STRUCT(Assignment, (),
                      (job, key, token, time, origin, labels, ad_hoc, contexts, debug, gpus, asked_for_gpus,
                       reproduction, limits, certificate, forge_ticket, foreign))

struct Stop {
  static constexpr std::string_view kType = "stop";
  model::JobId job = 0;
  bool force = false;
  std::string reason;  ///< Set when the runner itself stops the job, which then fails for this reason.
};
BOOST_DESCRIBE_STRUCT(Stop, (), (job, force, reason))

/// What has changed in a job. The runner keeps it until it is acknowledged, and sending it again does no harm.
struct Report {
  static constexpr std::string_view kType = "report";
  model::JobId job = 0;
  std::optional<std::vector<model::Step>> steps;
  std::optional<model::LogChunk> log;  ///< Its frame is carried as bytes.
};
BOOST_DESCRIBE_STRUCT(Report, (), (job, steps, log))

/// A job's last report.
struct Finish {
  static constexpr std::string_view kType = "finish";
  Report report;
  model::Conclusion conclusion = model::Conclusion::kFailure;
  std::string reason;
  Json outputs;
  std::vector<model::Annotation> annotations;
  std::string summary;
  Time time;
  std::optional<model::TestResults> tests;
};
BOOST_DESCRIBE_STRUCT(Finish, (), (report, conclusion, reason, outputs, annotations, summary, time, tests))

/// The next `count` Reports and Finishes of this connection are on disk.
struct Acknowledge {
  static constexpr std::string_view kType = "acknowledge";
  int count = 0;
};
BOOST_DESCRIBE_STRUCT(Acknowledge, (), (count))

/// The first alternative stands for a type from a later release.
using Message = std::variant<std::monostate, Hello, Welcome, Refusal, Heartbeat, Pause, Assignment, Stop, Report,
                             Finish, Acknowledge>;

std::string Encode(const Message& message);

/// Throws kInvalid.
Message Decode(std::string_view bytes);

/// Without decoding the rest, for a runner that only passes a message on.
std::string_view TypeOf(std::string_view bytes);

}  // namespace weft::protocol
