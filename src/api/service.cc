#include "weft/api/service.h"

#include "api/long_polls.h"
#include "api/router.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/base/workers.h"
#include "weft/protocol/messages.h"
#include "weft/workflow/yaml.h"

namespace weft::api {
namespace {

using ExchangePtr = std::shared_ptr<net::Exchange>;

// A request that has been let in.
struct Visit {
  Visit(ExchangePtr opened, const Route& found, engine::Engine& engine, const std::string& base_url)
      : exchange(std::move(opened)), route(found), call{engine, base_url, exchange->request()} {}

  ExchangePtr exchange;
  const Route& route;
  Call call;
};
using VisitPtr = std::shared_ptr<Visit>;

std::optional<engine::Caller> Authenticate(const net::Request& request, const engine::Keys& keys) {
  if (const auto header = net::FindField(request.headers, "Authorization")) {
    const size_t space = header->find(' ');
    const std::string_view scheme = header->substr(0, space);
    const bool known = EqualsIgnoreCase(scheme, "Bearer") || EqualsIgnoreCase(scheme, "token");
    return known && space != std::string_view::npos ? keys.Identify(Trim(header->substr(space))) : std::nullopt;
  }
  // URLs end up in logs, so only a token that dies with its job may stand in one.
  const auto caller = keys.Identify(net::FindField(request.query, "sig").value_or(""));
  return caller && caller->role == engine::Role::kJob ? caller : std::nullopt;
}

net::Response Unauthorized(const net::Request& request) {
  net::Response response = MessageReply(
      401, net::FindField(request.headers, "Authorization")
               ? "this daemon does not know that token: use one from its data folder, such as admin.token"
               : "send a token as `Authorization: Bearer TOKEN`; admin.token in the data folder holds one");
  response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

net::Response Forbidden(engine::Role needed) {
  constexpr std::array kTokens = {"the token in admin.token", "the token in runner.token", "a running job's own token"};
  return MessageReply(403,
                      fmt::format("that token may not do this: it takes {}", kTokens.at(static_cast<size_t>(needed))));
}

net::Response NoSuchRoute(const net::Request& request, const std::vector<std::string>& other_methods) {
  if (other_methods.empty()) return MessageReply(404, fmt::format("there is no route {}", request.path));
  net::Response response = MessageReply(
      405, fmt::format("{} takes {}, not {}", request.path, ListInWords(other_methods, "or"), request.method));
  response.headers.emplace_back("Allow", fmt::format("{}", fmt::join(other_methods, ", ")));
  return response;
}

// Runs the handler, and answers unless the request may wait and has a reason to. A client that names the version it
// has waits for another; any other waits until the handler calls the matter settled.
bool Answer(Visit& visit, bool may_wait) {
  net::Response response;
  try {
    response = visit.route.handler(visit.call);
    Tag(response);
    const auto known = net::FindField(visit.call.request.headers, "If-None-Match");
    const auto tag = net::FindField(response.headers, "ETag");
    const bool unchanged = visit.route.method == "GET" && known && tag && known->find(*tag) != std::string_view::npos;
    if (may_wait && visit.call.pending && (unchanged || !known)) return false;
    if (unchanged) response = {.status = 304, .headers = std::move(response.headers)};
  } catch (const std::exception&) {
    response = RefusalReply();
  }
  visit.exchange->Respond(std::move(response));
  return true;
}

}  // namespace

struct Service::Impl {
  Impl(net::Loop& events, engine::Engine& served, const std::string& address)
      : loop(events),
        engine(served),
        router({RunRoutes(run_cache), JobRoutes(), RepositoryRoutes(), StepRoutes(), ToolkitRoutes()}),
        polls(events),
        server(events, address, [this](ExchangePtr exchange) { Admit(std::move(exchange)); }) {
    base_url = engine.settings().public_url;
    if (base_url.empty()) base_url = server.url();
    if (base_url != server.local_url() && base_url == server.url()) {  // a wildcard is no address to hand out
      base_url = fmt::format("http://{}{}", HostName(), base_url.substr(base_url.rfind(':')));
    }
    engine.OnChange([this](model::RunId run, bool completed) {
      run_cache.Forget(run);
      polls.Notify(run, completed);
    });
  }

  void Admit(ExchangePtr exchange) {
    const net::Request& request = exchange->request();
    if (request.path == "/healthz") return exchange->Respond(JsonReply({{"status", "ok"}, {"version", Version()}}));
    const std::optional<engine::Caller> caller = Authenticate(request, engine.keys());
    if (!caller) return exchange->Respond(Unauthorized(request));
    if (request.path == protocol::kConnectPath) {
      if (caller->role != engine::Role::kRunner) return exchange->Respond(Forbidden(engine::Role::kRunner));
      return exchange->Upgrade(
          [this](std::unique_ptr<net::Channel> channel) { engine.AcceptRunner(std::move(channel)); });
    }
    Router::Match match = router.Find(request);
    if (match.route == nullptr) return exchange->Respond(NoSuchRoute(request, match.other_methods));
    if (caller->role != match.route->role) return exchange->Respond(Forbidden(match.route->role));
    const auto visit = std::make_shared<Visit>(std::move(exchange), *match.route, engine, base_url);
    visit->call.caller = *caller;
    visit->call.captures = std::move(match.captures);
    try {
      Receive(visit);
    } catch (const std::exception&) {
      visit->exchange->Respond(RefusalReply());
    }
  }

  void Receive(const VisitPtr& visit) {
    const auto serve = [this, visit] { OnLane(*visit, [visit] { Answer(*visit, false); }); };
    if (visit->route.body == Route::kText) return visit->exchange->ReadBody(workflow::kMaxFileBytes, serve);
    if (visit->route.body == Route::kFile) {
      visit->call.Grant();  // no gigabytes are taken from a job that has ended
      const Path& file = visit->call.upload.emplace(engine.store().ScratchFolder()).path();
      return visit->exchange->ReadBodyToFile(file, engine.settings().max_upload_bytes, serve);
    }
    const Duration patience = visit->route.subject != Route::kNothing ? visit->call.Wait() : Duration(0);
    patience > Duration(0) ? Hold(visit, patience) : serve();
  }

  void Hold(const VisitPtr& visit, Duration patience) {
    const Call& call = visit->call;
    const Route::Subject subject = visit->route.subject;
    const bool only_its_end = subject == Route::kRunEnd && !net::FindField(call.request.headers, "If-None-Match");
    const auto attempt = [this, visit](bool last, const std::function<void(bool)>& done) {
      OnLane(*visit, [this, visit, last, done] {
        loop.Post([visit, done, answered = Answer(*visit, !last)] { done(answered); });
      });
    };
    const model::RunId run = subject == Route::kJob ? call.Read().Job(call.Id()).run_id : call.Id();
    visit->exchange->OnAbandoned(polls.Start(run, only_its_end, patience, attempt));
  }

  template <typename Task>
  void OnLane(const Visit& visit, Task task) {
    if (visit.route.lane == Route::kLoop) return task();
    (visit.route.lane == Route::kQuery ? queries : slow_work).Post(std::move(task));
  }

  net::Loop& loop;
  engine::Engine& engine;
  std::string base_url;
  RunCache run_cache;
  const Router router;
  LongPolls polls;
  net::Server server;
  Workers queries{4};
  Workers slow_work{256};
};

Service::Service(net::Loop& loop, engine::Engine& engine, const std::string& address)
    : impl_(std::make_unique<Impl>(loop, engine, address)) {}

Service::~Service() = default;

std::string Service::url() const { return impl_->server.url(); }
std::string Service::local_url() const { return impl_->server.local_url(); }
bool Service::loopback_only() const { return impl_->server.loopback_only(); }

}  // namespace weft::api
