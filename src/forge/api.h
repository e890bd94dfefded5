#pragma once

#include <optional>
#include <string>
#include <vector>

#include "forge/app.h"
#include "forge/client.h"
#include "weft/store/forge_records.h"
#include "weft/store/records.h"

namespace weft::forge {

// What is sealed of a store::Link.
struct LinkSecrets {
  std::string webhook_secret;
  std::string token;
  std::string app_key;
};
BOOST_DESCRIBE_STRUCT(LinkSecrets, (), (webhook_secret, token, app_key))

struct Reviews {
  std::vector<std::string> approving;
  std::vector<std::string> objecting;
};

// A number in a forge's JSON; 0 if it is none.
int64_t IdOf(const expr::Value& number);

// One repository on GitHub or Gitea. All that differs between their APIs is here. For one thread.
class Api {
 public:
  using Visit = std::function<void(const expr::Value&)>;

  Api(const store::Repository& repository, const LinkSecrets& secrets, Paces& paces);

  // Throws unless the credentials may write to the repository.
  void CheckAccess();
  bool MayWrite(const std::string& login);

  expr::Value GetPull(int64_t number);
  Reviews ReviewsOf(int64_t number);  // of those who may write

  // What has changed since then, for polling.
  void PullsSince(Time time, const Visit& visit);
  void CommentsSince(Time time, const Visit& visit);
  void IssuesSince(Time time, const Visit& visit);
  void OpenIssuesWith(const std::string& label, const Visit& visit);

  // Weft's own that starts so; 0 if there is none.
  int64_t FindComment(int64_t number, const std::string& marker);
  int64_t AddComment(int64_t number, const std::string& body);
  bool EditComment(int64_t id, const std::string& body);  // false if it is gone
  void SetStatus(const std::string& sha, const store::CommitStatus& status);

  // Only if its head is that commit. Returns why not, if the forge will not yet.
  std::optional<std::string> MergePull(int64_t number, const std::string& sha, const std::string& method);
  void ClosePull(int64_t number);

  // A matrix with more legs, or a run with more matrices and jobs, gets one status.
  size_t most_leg_statuses() const { return github_ ? 8 : 256; }
  size_t most_run_statuses() const { return github_ ? 40 : 512; }
  Pace& pace() const { return client_.pace(); }
  const std::shared_ptr<App>& app() const { return app_; }  // null with a token

 private:
  void ListAll(const std::string& path, net::Fields query, const Visit& visit, bool watched = false);
  std::string Paged(const std::string& path, net::Fields query) const;

  const bool github_;
  const std::string slug_;
  const std::string root_;
  const std::shared_ptr<App> app_;
  Client client_;
  std::string login_;
};

}  // namespace weft::forge
