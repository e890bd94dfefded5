#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "weft/judge/judge.h"
#include "weft/net/http.h"

namespace weft::forge {

class Agent;
class Paces;

constexpr int64_t kLargestDelivery = 25 << 20;  ///< As on GitHub.

/// What an admin says of a repository. docs/triggers.md explains each part.
struct Registration {
  std::string name;
  std::string url;
  std::string username;
  std::string token;
  std::string ssh_key;
  std::string known_hosts;
  bool shared = false;

  std::string webhook_secret;
  double poll_seconds = 0;
  bool schedule = false;

  store::Dialect forge = store::Dialect::kNone;
  std::string forge_url;
  std::string api_url;
  std::string forge_token;
  std::string app_id;
  std::string app_key;
};
BOOST_DESCRIBE_STRUCT(Registration, (),
                      (name, url, username, token, ssh_key, known_hosts, shared, webhook_secret, poll_seconds, schedule,
                       forge, forge_url, api_url, forge_token, app_id, app_key))

/// Follows the repositories that have triggers or a forge, each on a thread of its own: starts their runs, reports on
/// them and merges. All that is still to do is in the store, so the process may end at any moment. Thread-safe.
class Forges {
 public:
  Forges(engine::Engine& engine, judge::Judge& judge);
  ~Forges();

  /// Until this, nothing is followed. Links in reports start with `base_url`. `on_change` hears, on any thread, that a
  /// verdict may have changed.
  void Start(std::string base_url, std::function<void()> on_change);
  void Wake(const std::string& repo);

  /// Checks that the remote and the forge answer. It starts no run for what is there already.
  store::Repository Register(const Registration& wanted);

  /// Why the repository's triggers or reports are behind; empty if they are not.
  std::string ProblemOf(const std::string& repo);

  /// Stores a webhook's delivery. False if it had come before. Throws kDenied unless it is signed with `repo`'s secret.
  bool Receive(const std::string& repo, const net::Fields& headers, const std::string& body);

  /// Lets a fork's commit run. `sha` is at least twelve digits of the pull request's head.
  void Approve(const std::string& repo, int64_t number, const std::string& sha);

  /// A GITHUB_TOKEN for what Assignment::forge_ticket allows.
  std::string TokenFor(const engine::Grant& grant, const std::string& ticket);

 private:
  std::shared_ptr<Agent> MakeAgent(const store::Repository& repository);
  std::shared_ptr<Agent> AgentOf(const std::string& repo);

  engine::Engine& engine_;
  judge::Judge& judge_;
  std::unique_ptr<Paces> paces_;
  std::string base_url_;
  std::function<void()> on_change_;
  std::mutex registering_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Agent>> agents_;
};

}  // namespace weft::forge
