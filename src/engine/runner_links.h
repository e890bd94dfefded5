#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "engine/dispatcher.h"
#include "weft/net/channel.h"
#include "weft/protocol/messages.h"

namespace weft::engine {

// The daemon's end of each runner's connection: turns what runners say into events and writes. For the loop's thread.
class RunnerLinks {
 public:
  RunnerLinks(net::Loop& loop, Engine& engine, Dispatcher& dispatcher);

  void Accept(std::unique_ptr<net::Channel> channel, CallerPtr caller, std::string address);
  void ExpelRevoked();
  void HangUp(const std::string& name);

 private:
  struct Link;
  using LinkPtr = std::shared_ptr<Link>;

  void Receive(const LinkPtr& link, const std::string& bytes);
  std::optional<protocol::Refusal> Objection(const Link& link, const protocol::Hello& hello) const;
  void Greet(const LinkPtr& link, protocol::Hello hello);
  void Record(const LinkPtr& link, protocol::Report report, size_t size, std::optional<protocol::Finish> finish);
  void Watch(const LinkPtr& link);
  void Drop(const LinkPtr& link, const std::string& why);

  net::Loop& loop_;
  Engine& engine_;
  Dispatcher& dispatcher_;
  const Duration timeout_;
  std::set<LinkPtr> links_;
  std::map<std::string, LinkPtr> by_name_;
};

}  // namespace weft::engine
