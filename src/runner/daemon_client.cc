#include "runner/daemon_client.h"

#include <fcntl.h>

#include <thread>

namespace weft::runner {

DaemonClient::DaemonClient(Job& job, std::function<Urge()> urge)
    : job_(job),
      urge_(std::move(urge)),
      client_({job.slot.setup.daemon_url, job.assignment.token, job.slot.setup.daemon_pin}) {}

net::Reply DaemonClient::Send(net::Call call, const std::function<void()>& prepare) {
  call.target.insert(0, protocol::kJobRoutes);
  call.interrupted = [this] { return urge_() != Urge::kGo; };
  call.patience = std::chrono::hours(1);  // the daemon may be cloning a large repository
  for (int tries = 0; !call.interrupted(); ++tries) {
    if (prepare) prepare();
    net::Reply reply;
    try {
      reply = client_.Send(call);
      if (reply.ok()) return reply;
      // The daemon's own 502 is about a remote. Any other comes from a proxy in front of it, or means "later".
      if (reply.status != 502 || !Json::parse(reply.body, nullptr, false).contains("message"))
        throw net::ErrorOf(reply.status, reply.body);
    } catch (const Error& error) {
      if (call.interrupted()) break;
      if (error.kind() != Error::kUnavailable) throw;
      if (tries == 0) job_.reporter.Log(fmt::format("Waiting for the daemon: {}", error.what()));
      std::this_thread::sleep_for(Duration(std::min(50 * (tries + 1), 500)));
      continue;
    }
    throw net::ErrorOf(reply.status, reply.body);
  }
  throw Interrupted();
}

Json DaemonClient::Ask(const std::string& method, const std::string& route, const Json& body) {
  return ParseJson(Send({.method = method, .target = route, .body = body.is_null() ? "" : DumpJson(body)}).body);
}

Json DaemonClient::Upload(const std::string& route, const Path& file) {
  return ParseJson(Send({.method = "POST", .target = route, .body_file = file}).body);
}

void DaemonClient::Download(const std::string& route, const Path& file) {
  Descriptor target;
  Send({.target = route, .sink = [&](std::string_view bytes) { WriteAll(target.get(), bytes, file); }},
       [&] { target = OpenFile(file, O_WRONLY | O_CREAT | O_TRUNC); });
}

protocol::SourceReply DaemonClient::FetchSource(const protocol::SourceRequest& request, const Path& pack_file) {
  std::string head;
  Descriptor pack;
  const auto sink = [&](std::string_view bytes) {
    if (!head.ends_with('\n')) {
      const size_t taken = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
      head += bytes.substr(0, taken);
      bytes.remove_prefix(std::min(taken, bytes.size()));
    }
    if (!bytes.empty() && !pack) pack = OpenFile(pack_file, O_WRONLY | O_CREAT | O_TRUNC);
    WriteAll(pack.get(), bytes, pack_file);
  };
  Send({.method = "POST", .target = "/source", .body = DumpJson(request), .sink = sink}, [&] {
    head.clear();
    pack = {};
  });
  protocol::SourceReply reply = ParseJson(head);
  if (pack) reply.pack.file = pack_file;
  return reply;
}

}  // namespace weft::runner
