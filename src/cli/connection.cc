#include "cli/connection.h"

#include "cli/local_service.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/workflow/diagnostics.h"

namespace weft::cli {
namespace {

std::string ReadWord(const Path& file) { return std::filesystem::exists(file) ? ReadToken(file) : ""; }

}  // namespace

Path DaemonFolder() { return DataHome() / "daemon"; }
Path LocalFolder() { return DataHome() / "local"; }

std::string ReadToken(const Path& file) { return std::string(Trim(DecodeText(ReadFile(file, 1 << 16)))); }

void PublishAddress(const Path& folder, const std::string& url, const std::string& pin) {
  // A daemon that starts again on a full disk has nothing new to say.
  if (ReadWord(folder / "url") != url) WriteFile(folder / "url", url + "\n");
  if (ReadWord(folder / "pin") != pin) WriteFile(folder / "pin", pin + "\n");
}

net::Endpoint FindDaemon(const char* token_file, const std::string& given_token) {
  const auto from_environment = [](const char* name) { return std::string(Trim(DecodeText(Getenv(name)))); };
  net::Endpoint endpoint{from_environment("WEFT_URL"),
                         given_token.empty() ? from_environment("WEFT_TOKEN") : given_token,
                         from_environment("WEFT_PIN")};
  while (endpoint.url.ends_with('/')) endpoint.url.pop_back();
  if (!endpoint.url.empty() && !endpoint.token.empty()) return endpoint;
  const std::string own_url = ReadWord(DaemonFolder() / "url");
  if (endpoint.url.empty() && own_url.empty() && endpoint.token.empty()) {
    throw Error(Error::kUnavailable,
                "no daemon is known: start one with `weft serve`, or set WEFT_URL and WEFT_TOKEN{}",
                std::filesystem::exists(LocalFolder()) ? " (for the results of `weft run`, add --local)" : "");
  }
  if (endpoint.url.empty()) endpoint.url = own_url.empty() ? fmt::format("http://{}", kDefaultAddress) : own_url;
  // This user's token goes to this user's daemon only.
  if (endpoint.url == own_url) {
    endpoint.pin = ReadWord(DaemonFolder() / "pin");
    if (endpoint.token.empty()) endpoint.token = ReadWord(DaemonFolder() / token_file);
  }
  if (!endpoint.token.empty()) return endpoint;
  throw Error(Error::kDenied, "set WEFT_TOKEN to what {} holds in the data folder of the daemon at {}", token_file,
              endpoint.url);
}

void AddTargetFlags(CLI::App& command, Target& target, bool reads_only) {
  command.add_option("--data", target.data, "Use this data folder, and not WEFT_URL")->type_name("DIR");
  if (reads_only) command.add_flag("--local", target.local, "Read the results of `weft run`");
  target.reads_only = reads_only;
  AddJsonFlag(command, target.json);
}

Connection Connection::To(const Target& target) {
  if (target.data.empty() && !target.local) return Connection(FindDaemon("admin.token"));
  const Path folder = target.data.empty() ? LocalFolder() : Path(target.data);
  if (!std::filesystem::exists(folder / "admin.token"))
    throw Error(Error::kNotFound, "{} holds no results yet", folder.string());
  if (target.reads_only && TryLockFolder(folder))
    return Connection(LocalService::Start({.data = folder, .sweeps = false, .only_reads = true}).endpoint());
  return Connection({ReadWord(folder / "url"), ReadWord(folder / "admin.token"), ReadWord(folder / "pin")});
}

net::Reply Connection::Send(net::Call call) {
  call.target.insert(0, "/api/v1");
  net::Reply reply;
  try {
    reply = client_->Send(call);
  } catch (const Error& error) {
    if (error.kind() != Error::kUnavailable) throw;
    throw Error(Error::kUnavailable, "{}; start the daemon with `weft serve`, or set WEFT_URL to where it runs",
                error.what());
  }
  if (reply.ok()) return reply;
  if (reply.status == 401 || reply.status == 429) {
    throw Error(Error::kDenied,
                "the daemon at {} does not know this token: set WEFT_TOKEN to what admin.token holds in its data "
                "folder, or to one from `weft token add`",
                client_->endpoint().url);
  }
  if (const Json body = Json::parse(reply.body, nullptr, false); body.contains("errors")) {
    throw workflow::InvalidFile(body["errors"].get<std::vector<workflow::Diagnostic>>());
  }
  throw net::ErrorOf(reply.status, reply.body);
}

Json Connection::Post(const std::string& route, const Json& body) {
  // Registering a repository waits for its remote.
  return ParseJson(Send({.method = "POST",
                         .target = route,
                         .body = body.is_null() ? "" : DumpJson(body),
                         .patience = std::chrono::minutes(5)})
                       .body);
}

Json Connection::GetAll(const std::string& route, const char* key) {
  Json all = Json::array();
  for (int page = 1;; ++page) {
    Json reply =
        Get(fmt::format("{}{}per_page=1000&page={}", route, route.find('?') == std::string::npos ? '?' : '&', page));
    for (Json& item : reply.at(key)) all.push_back(std::move(item));
    if (reply.at(key).empty() || all.size() >= reply.at("total_count").get<size_t>()) return all;
  }
}

std::string RepoTarget::Route(std::string_view below) const {
  const std::vector<std::string> parts = SplitList(repo, "/");
  if (parts.size() != 2) throw Error(Error::kInvalid, "--repo takes OWNER/NAME, not '{}'", repo);
  return fmt::format("/repos/{}/{}/{}", net::EncodeComponent(parts[0]), net::EncodeComponent(parts[1]), below);
}

Connection RepoTarget::Connect() {
  Connection daemon = Connection::To(target);
  if (!repo.empty()) return daemon;
  const std::vector<std::string> known = daemon.Get("/session").at("repositories");
  if (known.empty()) throw Error(Error::kNotFound, "there is no repository yet: add one with `weft repo add`");
  if (known.size() > 1) throw Error(Error::kInvalid, "give --repo: {}", ListInWords(known, "or"));
  repo = known[0];
  return daemon;
}

void AddRepoFlags(CLI::App& command, RepoTarget& flags, bool reads_only) {
  command.add_option("--repo", flags.repo, "A registered repository")->type_name("OWNER/NAME")->required(!reads_only);
  AddTargetFlags(command, flags.target, reads_only);
}

}  // namespace weft::cli
