#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "weft/base/json.h"
#include "weft/net/client.h"

namespace weft::cli {

constexpr const char* kDefaultAddress = "127.0.0.1:8737";

// The data folders that `weft serve` and `weft run` use unless told otherwise.
Path DaemonFolder();
Path LocalFolder();

std::string ReadToken(const Path& file);

// Leaves word in a data folder of where its daemon listens, and of its certificate's fingerprint if it has one.
void PublishAddress(const Path& folder, const std::string& url, const std::string& pin = "");

// From WEFT_URL, WEFT_TOKEN and WEFT_PIN, or else from this user's own daemon. `token_file` is "admin.token" or
// "runner.token".
net::Endpoint FindDaemon(const char* token_file, const std::string& given_token = "");

// The flags that say which daemon, or which folder of results, a command is about.
struct Target {
  std::string data;
  bool local = false;
  bool reads_only = false;
  bool json = false;
};
void AddTargetFlags(CLI::App& command, Target& target, bool reads_only);

class Connection;

// The flags of a command about one registered repository.
struct RepoTarget {
  Target target;
  std::string repo;

  std::string Route(std::string_view below) const;

  // A command that only reads may leave `repo` out, if there is just one. This fills it in.
  Connection Connect();
};
void AddRepoFlags(CLI::App& command, RepoTarget& flags, bool reads_only = false);

// A client of the API. Refusals throw: InvalidFile for a bad workflow, and otherwise an Error that says what to do.
class Connection {
 public:
  explicit Connection(net::Endpoint endpoint) : client_(std::make_unique<net::Client>(std::move(endpoint))) {}

  // With --data or --local: the process that has that folder or, if none does, the folder itself.
  static Connection To(const Target& target);

  // Routes are below /api/v1.
  net::Reply Send(net::Call call);
  Json Get(const std::string& route) { return ParseJson(Send({.target = route}).body); }
  Json Post(const std::string& route, const Json& body = nullptr);

  const net::Endpoint& endpoint() const { return client_->endpoint(); }

  // Every page of a list.
  Json GetAll(const std::string& route, const char* key);

 private:
  std::unique_ptr<net::Client> client_;
};

}  // namespace weft::cli
