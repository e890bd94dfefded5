#include "weft/api/service.h"

#include <list>

#include "api/deliveries.h"
#include "api/gate.h"
#include "api/long_polls.h"
#include "api/page.h"
#include "api/router.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/base/workers.h"
#include "weft/forge/notifier.h"
#include "weft/history/summaries.h"
#include "weft/protocol/messages.h"

namespace weft::api {
namespace {

constexpr model::RunId kAnyVerdict = 0, kAnyChange = -1;  // what a long poll waits on, in place of a run

using ExchangePtr = std::shared_ptr<net::Exchange>;

// A request from a known caller. What a user changes, or tries to, goes into the audit trail.
struct Visit {
  Visit(ExchangePtr opened, const Route& found, const std::function<Call()>& make_call)
      : exchange(std::move(opened)), route(found), call(make_call()) {
    if (route.method == "GET" || route.only_reads || route.role == model::Role::kJob) return;
    net::Fields query = call.request.query;
    std::erase_if(query, [](const auto& field) { return field.second.empty() || field.first == "sig"; });
    audited = call.engine.audit().Begin(call.caller->name, call.request.peer,
                                        route.method + " " + net::WithQuery(call.request.path, query));
  }

  ~Visit() {
    if (audited) call.engine.audit().End(std::move(*audited), "its body was too large, or did not arrive");
  }

  void Respond(net::Response response) {
    if (call.pass.kind == Pass::kCookie) response.headers.emplace_back("Cache-Control", "private, no-cache");
    if (audited)
      call.engine.audit().End(*std::exchange(audited, std::nullopt),
                              Trim(fmt::format("{} {}", response.status, call.about)));
    exchange->Respond(std::move(response));
  }

  ExchangePtr exchange;
  const Route& route;
  Call call;
  std::optional<model::AuditEntry> audited;
};
using VisitPtr = std::shared_ptr<Visit>;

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
    if (visit.call.caller->revoked) throw Error(Error::kDenied, "the token has been revoked");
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
  visit.Respond(std::move(response));
  return true;
}

}  // namespace

struct Service::Impl {
  Impl(net::Loop& events, engine::Engine& served, const Listening& listening)
      : loop(events),
        engine(served),
        judge(served),
        forges(served, judge),
        importer(served),
        gate(served),
        router(AllRoutes()),
        polls(events),
        server(Listen(listening)) {
    base_url = engine.settings().public_url;
    if (base_url.empty()) base_url = server->url();
    if (base_url != server->local_url() && base_url == server->url()) {  // a wildcard is no address to hand out
      base_url = fmt::format("{}//{}{}", base_url.substr(0, base_url.find('/')), HostName(),
                             base_url.substr(base_url.rfind(':')));
    }
    engine.OnChange([this](model::RunId run, bool completed) {
      run_cache.Forget(run);
      polls.Notify(run, completed);
      NoteActivity();
      judge.Wake();
      for (forge::Notifier& notifier : notifiers) notifier.Wake();
      if (completed) engine.store().WriteSoon([run](store::Writer& writer) { history::Summarize(writer, run); });
    });
    if (engine.options().standalone) return;
    for (const engine::Webhook& hook : engine.settings().webhooks)
      notifiers.emplace_back(engine.store(), hook, base_url);
    const auto on_verdicts = [this] {
      loop.Post([this] {
        polls.Notify(kAnyVerdict, false);
        NoteActivity();
      });
    };
    importer.on_change = on_verdicts;
    forges.Start(base_url, on_verdicts);
    judge.Start([this, on_verdicts](const std::string& repo) {
      forges.Wake(repo);
      on_verdicts();
    });
  }

  std::vector<Routes> AllRoutes() {
    std::vector<Routes> tables = {RunRoutes(run_cache),
                                  WorkflowRoutes(),
                                  JobRoutes(),
                                  LogRoutes(),
                                  AnalysisRoutes(),
                                  RunnerRoutes(),
                                  RepositoryRoutes(),
                                  AccessRoutes(),
                                  gate.sessions().OwnRoutes(),
                                  VerdictRoutes(),
                                  HistoryRoutes(importer, activity),
                                  BenchmarkRoutes(),
                                  StepRoutes(),
                                  ToolkitRoutes(),
                                  GitHubRoutes()};
    tables.push_back(ForUsers({MetricsRoute(), BadgeRoute(), OpenApiRoute(tables)}));
    return tables;
  }

  void NoteActivity() {
    ++activity;
    polls.Notify(kAnyChange, false);
  }

  std::unique_ptr<net::Server> Listen(const Listening& listening) {
    const engine::Settings& settings = engine.settings();
    return std::make_unique<net::Server>(
        loop,
        net::ServerOptions{listening.address, listening.certificate, listening.key, settings.max_connections,
                           settings.idle_timeout},
        [this, secure = !listening.certificate.empty()](ExchangePtr exchange) { Admit(std::move(exchange), secure); });
  }

  void Admit(ExchangePtr exchange, bool secure) {
    const net::Request& request = exchange->request();
    if (request.path == "/healthz")
      return exchange->Respond(JsonReply({{"status", "ok"}, {"version", Version()}, {"time", Now()}}));
    if (IsDelivery(request)) return TakeDelivery(exchange, engine, forges, queries);
    engine::CallerPtr caller;
    Pass pass;
    std::tie(caller, pass) = gate.Authenticate(request);
    const bool guesses = !caller && net::FindField(request.headers, "Authorization");
    if (auto page = guesses ? std::nullopt : ServePage(request, caller && caller->Has(model::Role::kRead)))
      return exchange->Respond(std::move(*page));
    if (!caller) return exchange->Respond(gate.TurnAway(request));
    if (request.path == protocol::kConnectPath) return AdmitRunner(*exchange, caller);
    Router::Match match = router.Find(request);
    if (match.route == nullptr) return exchange->Respond(NoSuchRoute(request, match.other_methods));
    const auto visit = std::make_shared<Visit>(std::move(exchange), *match.route, [&] {
      return Call{engine, judge, forges, base_url, request, std::move(caller), std::move(pass)};
    });
    visit->call.secure = secure;
    visit->call.captures = std::move(match.captures);
    try {
      CheckRole(*visit->call.caller, visit->route.role);
      CheckPass(visit->route, visit->call);
      CheckReach(visit->route, visit->call);
      Receive(visit);
    } catch (const std::exception&) {
      visit->Respond(RefusalReply());
    }
  }

  void AdmitRunner(net::Exchange& exchange, const engine::CallerPtr& caller) {
    try {
      CheckRole(*caller, model::Role::kRunner);
    } catch (const Error&) {
      return exchange.Respond(RefusalReply());
    }
    exchange.Upgrade([this, caller, address = exchange.request().peer](std::unique_ptr<net::Channel> channel) {
      engine.AcceptRunner(std::move(channel), caller, address);
    });
  }

  void Receive(const VisitPtr& visit) {
    const auto serve = [this, visit] { OnLane(*visit, [visit] { Answer(*visit, false); }); };
    const engine::Settings& settings = engine.settings();
    net::Exchange& exchange = *visit->exchange;
    if (visit->route.body == Route::kText)
      return exchange.ReadBody({settings.max_request_bytes, "max_request_mb"}, serve);
    if (visit->route.body == Route::kWorkflow) {
      return exchange.ReadBody({static_cast<int64_t>(settings.limits.file_bytes), "max_file_mb"}, serve);
    }
    if (visit->route.body == Route::kFile) {
      if (visit->route.role == model::Role::kJob)
        visit->call.Grant();  // no gigabytes are taken from a job that has ended
      engine.store().CheckHasRoom();
      const Path& file = visit->call.upload.emplace(engine.store().ScratchFolder()).path();
      return exchange.ReadBodyToFile(file, {settings.max_upload_bytes, "max_upload_gb"}, serve);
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
    const model::RunId run = subject == Route::kVerdict    ? kAnyVerdict
                             : subject == Route::kAnything ? kAnyChange
                             : subject == Route::kJob      ? call.Read().Job(call.Id()).run_id
                                                           : call.Id();
    visit->exchange->OnAbandoned(polls.Start(run, only_its_end, patience, attempt));
  }

  template <typename Task>
  void OnLane(const Visit& visit, Task task) {
    if (visit.route.lane == Route::kLoop) return task();
    (visit.route.lane == Route::kQuery  ? queries
     : visit.route.lane == Route::kSlow ? slow_work
                                        : remote_work)
        .Post(std::move(task));
  }

  net::Loop& loop;
  engine::Engine& engine;
  judge::Judge judge;
  forge::Forges forges;
  std::string base_url;
  RunCache run_cache;
  history::Importer importer;
  std::atomic<int64_t> activity = Now().time_since_epoch().count();  // so that it differs after a restart
  std::list<forge::Notifier> notifiers;
  Gate gate;
  const Router router;
  LongPolls polls;
  std::unique_ptr<net::Server> server;
  std::unique_ptr<net::Server> inner_server;
  Workers queries{4};
  Workers slow_work{256};
  Workers remote_work{2048};
};

Service::Service(net::Loop& loop, engine::Engine& engine, const Listening& listening)
    : impl_(std::make_unique<Impl>(loop, engine, listening)) {}

Service::~Service() = default;

std::string Service::url() const { return impl_->server->url(); }
std::string Service::public_url() const { return impl_->base_url; }
std::string Service::local_url() const { return impl_->server->local_url(); }

std::string Service::OpenInnerUrl() {
  if (local_url().starts_with("http:")) return local_url();
  if (!impl_->inner_server) impl_->inner_server = impl_->Listen({"127.0.0.1:0"});
  return impl_->inner_server->url();
}

}  // namespace weft::api
