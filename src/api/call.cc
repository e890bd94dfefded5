#include "api/call.h"

#include <fcntl.h>

#include <algorithm>
#include <cmath>

#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "weft/base/text.h"
#include "weft/workflow/diagnostics.h"

namespace weft::api {
namespace {

constexpr int64_t kDefaultPageSize = 100;
constexpr int64_t kLargestPage = 1000;
constexpr double kLongestWaitSeconds = 3600;

std::string PageLinks(const Call& call, int64_t total) {
  const store::Window window = call.Window();
  const int64_t page = window.offset / window.limit + 1;
  const int64_t last = std::max<int64_t>((total + window.limit - 1) / window.limit, 1);
  net::Fields query = call.request.query;
  std::erase_if(query, [](const auto& field) { return field.first == "page" || field.first == "wait"; });
  query.emplace_back("page", "");
  std::vector<std::string> links;
  const auto add = [&](const char* relation, int64_t number) {
    query.back().second = std::to_string(number);
    links.push_back(
        fmt::format("<{}{}>; rel=\"{}\"", call.Origin(), net::WithQuery(call.request.path, query), relation));
  };
  if (page < last) add("next", page + 1);
  if (page > 1) add("prev", std::min(page - 1, last));
  add("first", 1);
  add("last", last);
  return fmt::format("{}", fmt::join(links, ", "));
}

}  // namespace

int64_t Call::Id(size_t capture) const {
  if (const auto id = ParseInteger(captures.at(capture))) return *id;
  throw Error(Error::kNotFound, "'{}' is no id: ids are integers", captures.at(capture));
}

std::string Call::Repo() const { return engine.sources().RegisteredName(captures.at(0) + "/" + captures.at(1)); }

std::string Call::RepoWithHistory() const {
  std::string name = captures.at(0) + "/" + captures.at(1);
  const store::Reader reader = Read();
  return reader.FindRepository(name) || reader.WorkflowsWithRuns(name).empty() ? Repo() : name;
}

std::string Call::WantedRepo() const {
  std::string repo = Text("repo").empty() ? caller->repo : Text("repo");
  CheckRepo(repo);
  return repo;
}

model::Role Call::Role() const {
  if (pass.kind == Pass::kToken) return caller->role;
  return std::min(caller->role, engine.options().standalone ? model::Role::kRead : model::Role::kSubmit);
}

store::Branch Call::BranchOf(const std::string& repo, const std::string& name) const {
  const store::Reader reader = Read();
  std::string trunk = reader.FindRepository(repo) ? engine.sources().Open(repo, {repo})->DefaultBranch() : "";
  if (trunk.empty()) {
    const std::vector<store::BranchHead> branches = reader.Branches(repo);
    trunk = branches.empty() ? "main" : branches[0].name;
  }
  return {repo, name.empty() ? trunk : name, !name.empty() && name != trunk};
}

std::string Call::Origin() const {
  static const RE2 kHost(R"([\w.:\[\]-]+)");
  const std::string host(net::FindField(request.headers, "Host").value_or(""));
  if (!engine.settings().public_url.empty() || !RE2::FullMatch(host, kHost)) return base_url;
  return (secure ? "https://" : "http://") + host;
}

void Call::CheckRepo(const std::string& repo) const {
  if (!caller->Reaches(repo))
    throw Error(Error::kDenied, "the token '{}' holds for {} only", caller->name, caller->repo);
}

std::string Call::Text(std::string_view name) const {
  return std::string(net::FindField(request.query, name).value_or(""));
}

std::optional<int64_t> Call::Integer(std::string_view name, int64_t least) const {
  const std::string text = Text(name);
  const std::optional<int64_t> number = ParseInteger(text);
  if (text.empty() || (number && *number >= least)) return number;
  throw Error(Error::kInvalid, "'{}' must be a whole number of at least {}, not '{}'", name, least, text);
}

int Call::Within(std::string_view name, int usual, int most) const {
  const int64_t number = Integer(name, 1).value_or(usual);
  if (number > most) throw Error(Error::kInvalid, "'{}' may be {} at most", name, most);
  return static_cast<int>(number);
}

bool Call::Flag(std::string_view name) const {
  const auto text = net::FindField(request.query, name);
  if (!text || EqualsIgnoreCase(*text, "false") || text == "0") return false;
  if (EqualsIgnoreCase(*text, "true") || text == "1" || text->empty()) return true;
  throw Error(Error::kInvalid, "'{}' must be true or false, not '{}'", name, *text);
}

Duration Call::Wait() const {
  const double seconds = expr::ParseNumber(Text("wait"));
  if (seconds >= 0) return FromSeconds(std::min(seconds, kLongestWaitSeconds));
  throw Error(Error::kInvalid, "'wait' must be a number of seconds, not '{}'", Text("wait"));
}

void Call::AllowOnly(const std::vector<std::string>& names) const {
  for (const auto& field : request.query) {
    const std::string& given = field.first;
    const auto fits = [&](const std::string& name) {
      return name.ends_with('.') ? given.starts_with(name) : given == name;
    };
    if (std::ranges::any_of(names, fits)) continue;
    throw Error(Error::kInvalid, "this route takes no parameter '{}'{}", given, DidYouMean(given, names));
  }
}

store::Window Call::Window() const {
  const int64_t size = std::min(Integer("per_page", 1).value_or(kDefaultPageSize), kLargestPage);
  return {(std::min<int64_t>(Integer("page", 1).value_or(1), INT32_MAX) - 1) * size, size};
}

net::Response TextReply(std::string text, std::string_view type) {
  return {.headers = {{"Content-Type", fmt::format("{}; charset=utf-8", type)}, {"X-Content-Type-Options", "nosniff"}},
          .body = std::move(text)};
}

net::Response JsonTextReply(std::string text, int status) {
  return {.status = status, .headers = {{"Content-Type", "application/json"}}, .body = std::move(text) + "\n"};
}

net::Response MessageReply(int status, const std::string& message) { return JsonReply({{"message", message}}, status); }

net::Response FileReply(const Path& file, std::string_view type, const std::string& download_name) {
  return {.headers = {{"Content-Type", std::string(type)},
                      {"Content-Disposition", "attachment; filename*=UTF-8''" + net::EncodeComponent(download_name)},
                      {"X-Content-Type-Options", "nosniff"},
                      {"ETag", fmt::format("\"{}\"", file.filename().string())}},
          .file = OpenFile(file, O_RDONLY)};
}

net::Response PageTextReply(const Call& call, const char* key, int64_t total, const std::string& items, Json page) {
  page["total_count"] = total;
  std::string text = DumpJson(page);
  text.back() = ',';
  net::Response response = JsonTextReply(fmt::format(R"({}"{}":{}}})", text, key, items));
  response.headers.emplace_back("Link", PageLinks(call, total));
  return response;
}

net::Response RefusalReply() {
  try {
    throw;
  } catch (const workflow::InvalidFile& invalid) {
    std::vector<workflow::Diagnostic> errors = invalid.diagnostics();
    std::erase_if(errors, [](const auto& diagnostic) { return diagnostic.severity != workflow::Severity::kError; });
    return JsonReply({{"message", invalid.what()}, {"errors", errors}}, net::StatusOf(invalid.kind()));
  } catch (const Error& error) {
    if (error.kind() == Error::kSystem || error.kind() == Error::kFull) spdlog::error("{}", error.what());
    return MessageReply(net::StatusOf(error.kind()), error.what());
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return MessageReply(500, error.what());
  }
}

void Tag(net::Response& response) {
  if (response.status >= 300 || response.pieces || net::FindField(response.headers, "ETag")) return;
  response.headers.emplace_back(
      "ETag", fmt::format("\"{:x}-{:x}\"", std::hash<std::string>()(response.body), response.body.size()));
}

}  // namespace weft::api
