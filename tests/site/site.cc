#include "site/site.h"

#include <fstream>

#include "weft/base/text.h"

namespace weft::testing {

std::string Commit(const Path& repository, const Files& files) {
  MakeFolders(repository);
  for (const auto& [name, text] : files) {
    MakeFolders((repository / name).parent_path());
    WriteFile(repository / name, text);
    if (text.starts_with("#!"))
      std::filesystem::permissions(repository / name, std::filesystem::perms::owner_exec,
                                   std::filesystem::perm_options::add);
  }
  return Shell(
      repository,
      "test -e .git || git init -qb main; git add -A; git commit -q --allow-empty -m change; git rev-parse HEAD");
}

std::string States(const Json& jobs) {
  std::vector<std::string> states;
  for (const Json& job : jobs) {
    states.push_back(job["name"].get<std::string>() + "=" +
                     job[job["conclusion"].is_null() ? "status" : "conclusion"].get<std::string>());
  }
  return fmt::format("{}", fmt::join(states, ", "));
}

std::string Scripts(const std::vector<std::string>& scripts) {
  Json steps = Json::array();
  for (const std::string& script : scripts) steps.push_back({{"run", script}});
  return DumpJson({{"on", "push"}, {"jobs", {{"j", {{"runs-on", "self-hosted"}, {"steps", steps}}}}}});
}

bool IsAlive(const std::string& pid) {
  std::string stat;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", Trim(pid))), stat);
  return !stat.empty() && stat.find(") Z ") == std::string::npos;
}

Command Behind(const std::vector<std::string>& prefix, Command command) {
  command.words.insert(command.words.begin(), prefix.begin(), prefix.end());
  return command;
}

Namespaces::Namespaces(const std::string& kinds, const std::vector<std::string>& outer)
    : kinds_(kinds),
      holder_(Behind(
          outer, {{"unshare", outer.empty() ? "-Ur" + kinds : "-" + kinds, "sh", "-c", "echo in; exec sleep 1000"}})) {
  EXPECT_TRUE(Eventually([&] { return !(holder_.out() + holder_.err()).empty(); }));
  EXPECT_EQ(holder_.err(), "");
}

std::vector<std::string> Namespaces::Prefix() const {
  return {"nsenter", "-t", std::to_string(pid()), "--preserve-credentials", "-U", "-" + kinds_};
}

std::string Namespaces::Run(const std::string& script) const {
  const Finished result = Execute(Behind(Prefix(), {{"sh", "-ec", "PATH=$PATH:/usr/sbin; " + script}}));
  EXPECT_EQ(result.status, 0) << script << ": " << result.err;
  return std::string(Trim(result.out));
}

Command Desk::Weft(std::vector<std::string> arguments, const Variables& more) const {
  arguments.insert(arguments.begin(), WEFT_PROGRAM);
  Command command{std::move(arguments), checkout, more};
  command.environment.insert(environment.begin(), environment.end());
  return command;
}

Desk::Outcome Desk::RunWorkflow(const std::string& workflow, Files files, const std::vector<std::string>& flags) const {
  files[".github/workflows/ci.yml"] = workflow;
  Commit(checkout, files);
  std::vector<std::string> arguments = {"run", ".github/workflows/ci.yml", "--json", "--verbose", "--slots", "2"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const Finished finished = Cli(arguments);
  if (finished.out.empty()) return {finished.status, {}, "no run", finished.err};
  const Json run = ParseJson(finished.out);
  return {finished.status, run, States(run["jobs"]), finished.err};
}

std::string Desk::Passes(const std::string& workflow, const Files& files, const std::vector<std::string>& flags) const {
  const Outcome outcome = RunWorkflow(workflow, files, flags);
  EXPECT_EQ(outcome.status, 0) << outcome.log;
  EXPECT_THAT(outcome.states, Not(HasSubstr("=skipped"))) << outcome.log;
  return outcome.log;
}

std::string Desk::WaitAt(const std::string& gate) const {
  return fmt::format("until test -e {}; do sleep 0.01; done", (scratch / "gates" / gate).string());
}

std::string Desk::Reach(const std::string& mark) const {
  MakeFolders(scratch / "marks");
  return fmt::format("echo $$ >> {}", (scratch / "marks" / mark).string());
}

bool Desk::Reached(const std::string& mark) const {
  return Eventually(
      [&] { return std::filesystem::exists(scratch / "marks" / mark) && !ReadFile(scratch / "marks" / mark).empty(); });
}

void Site::StartDaemon(const std::string& settings, const std::vector<std::string>& flags) {
  KillDaemon();
  std::vector<std::string> arguments = {"serve",
                                        "--data",
                                        data,
                                        "--listen",
                                        url.substr(url.find("//") + 2),
                                        "--config",
                                        scratch.Write("settings.yml", settings)};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  daemon = std::make_unique<Child>(Behind(daemon_prefix, Weft(arguments)));
  ASSERT_TRUE(Eventually([&] { return daemon->out().ends_with('\n'); })) << daemon->err();
  environment["WEFT_URL"] = url = Trim(daemon->out().substr(std::string_view("listening on ").size()));
  environment["WEFT_TOKEN"] = Token("admin");
  if (url.starts_with("https")) environment["WEFT_PIN"] = pin = Trim(ReadFile(data / "pin"));
}

Child& Site::AddRunner(const std::string& name, const std::vector<std::string>& flags, const std::string& token) {
  std::vector<std::string> arguments = {"runner", "--name", name, "--work", scratch / name};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  runners.erase(name);
  const Command command = Weft(arguments, {{"WEFT_TOKEN", token.empty() ? Token("runner") : token}});
  Child& runner = *(runners[name] = std::make_unique<Child>(Behind(runner_prefix, command)));
  EXPECT_TRUE(Eventually([&] { return runner.err().find("' joined ") != std::string::npos; })) << runner.err();
  return runner;
}

void Site::Publish(const std::string& workflow, Files files) {
  files[".github/workflows/ci.yml"] = workflow;
  Commit(checkout, files);
  EXPECT_EQ(Cli({"repo", "add", "o/r", "."}).err, "");
}

std::string Site::Token(const std::string& role) const {
  const Path root = daemon_prefix.empty() ? "/" : fmt::format("/proc/{}/root", daemon_prefix.at(2));
  return std::string(Trim(ReadFile(root / data.relative_path() / (role + ".token"))));
}

std::string Site::NewToken(const std::string& name, const std::string& role, const std::string& repo) const {
  const Finished made = Cli({"token", "add", name, "--role", role, "--repo", repo});
  EXPECT_EQ(made.status, 0) << made.err;
  return std::string(Trim(made.out));
}

void Site::SetSecret(const std::string& name, const std::string& value) const {
  EXPECT_EQ(Request("PUT", "/repos/o/r/secrets/" + name, DumpJson({{"value", value}})).status, 204);
}

net::Reply Site::Send(net::Call call, const std::string& token) const {
  call.patience = std::chrono::seconds(100);
  return net::Client({url, token, pin}).Send(call);
}

net::Reply Site::Request(const std::string& method, const std::string& route, const std::string& body,
                         net::Fields headers) const {
  return Send({method, "/api/v1" + route, std::move(headers), body}, Token("admin"));
}

Json Site::Get(const std::string& route) const {
  const net::Reply reply = Request("GET", route);
  EXPECT_EQ(reply.status, 200) << route << ": " << reply.body;
  return ParseJson(reply.body);
}

int64_t Site::Submit(const std::string& workflow, const std::string& query) const {
  const net::Reply reply = Request("POST", "/runs?" + query, workflow);
  if (reply.status != 201) throw Error(Error::kInvalid, "submitting gave {}: {}", reply.status, reply.body);
  return ParseJson(reply.body)["id"];
}

std::string Site::Log(int64_t job, const std::string& query) const {
  return Request("GET", fmt::format("/jobs/{}/log?{}", job, query)).body;
}

std::string Site::RunToSuccess(const std::string& workflow, const std::string& query) const {
  const int64_t run = Submit(workflow, query);
  const Json conclusion = Finish(run)["conclusion"];
  std::string logs;
  for (const Json& job : Jobs(run)) logs += Log(job["id"]) + job["reason"].get<std::string>();
  EXPECT_EQ(conclusion, "success") << logs;
  return logs;
}

}  // namespace weft::testing
