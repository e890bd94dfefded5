#include "site/site.h"
#include "weft/base/environment.h"

namespace weft::testing {
namespace {

class Doctor : public Site {
 protected:
  // "HEALTH: FINDING; REMEDY" by the check's name, and the exit status under "status".
  Variables Examine(Variables more = {}, std::vector<std::string> flags = {}) const {
    more.emplace("WEFT_TOKEN", Token("runner"));
    flags.insert(flags.begin(), {"doctor", "--json"});
    const Finished done = Execute(Weft(flags, more));
    Variables checks = {{"status", std::to_string(done.status)}};
    const Json document = ParseJson(done.out);
    for (const Json& check : document["checks"]) {
      checks[check["name"]] = fmt::format("{}: {}; {}", check["health"].get<std::string>(),
                                          check["finding"].get<std::string>(), check["remedy"].get<std::string>());
      EXPECT_EQ(check["health"] == "ok", check["remedy"].get<std::string>().empty()) << check;
    }
    return checks;
  }
};

TEST_F(Doctor, NamesEachFaultOfTheLinkWithItsRemedy) {
  StartDaemon("", {"--tls"});
  Variables sound = Examine();
  EXPECT_EQ(sound["status"], "0");
  for (const char* name : {"daemon", "TLS", "clock", "token", "bash", "git", "sandbox"})
    EXPECT_THAT(sound[name], ::testing::StartsWith("ok")) << name;
  EXPECT_EQ(Get("/runners")["total_count"], 0);
  EXPECT_THAT(Examine({{"WEFT_TOKEN", Token("admin")}})["token"],
              ::testing::AllOf(HasSubstr("fault"), HasSubstr("runner.token")));
  EXPECT_THAT(Examine({{"WEFT_PIN", ""}})["TLS"], ::testing::AllOf(HasSubstr("fault"), HasSubstr("set WEFT_PIN")));
  KillDaemon();
  Variables away = Examine();
  EXPECT_EQ(away["status"], "1");
  EXPECT_THAT(away["daemon"], HasSubstr("check WEFT_URL"));
}

TEST_F(Doctor, NamesWhatTheMachineLacks) {
  StartDaemon();
  Shell(scratch.path(), R"(mkdir bin; cd bin; ln -s /bin/sh /bin/bash .
    printf '#!/bin/sh\necho v16.2.0' > node; printf '#!/bin/sh\necho Driver/library version mismatch; exit 18' > nvidia-smi; chmod +x n*)");
  Variables bare = Examine({{"PATH", scratch / "bin"}});
  EXPECT_EQ(bare["status"], "0");
  for (const auto& [name, text] : Variables{{"git", "install git"},
                                            {"Node.js", "v16.2.0"},
                                            {"containers", "install Podman"},
                                            {"sandbox", "install bubblewrap"},
                                            {"GPUs", "version mismatch"}})
    EXPECT_THAT(bare[name], ::testing::AllOf(::testing::StartsWith("warning"), HasSubstr(text)));
  EXPECT_EQ(Examine({{"PATH", scratch / "bin"}}, {"--sandbox"})["status"], "1");
  EXPECT_THAT(Examine({}, {"--work", "/proc/work"})["disk"], ::testing::StartsWith("fault"));
}

TEST_F(Doctor, SeesAClockThatIsOff) {
  const Child server(
      {{"node", "-e",
        R"(require('http').createServer((_, reply) => reply.end(JSON.stringify({version: '9', time: new Date(Date.now() + 36e5)})))
    .listen(0, '127.0.0.1', function() { process.stdout.write(`http://127.0.0.1:${this.address().port}`); }))"}});
  ASSERT_TRUE(Eventually([&] { return !server.out().empty(); }));
  StartDaemon();
  Variables checks = Examine({{"WEFT_URL", server.out()}});
  EXPECT_THAT(checks["clock"], ::testing::ContainsRegex("warning: (59m|1h 0m) .* behind"));
  EXPECT_THAT(checks["daemon"], HasSubstr("install the same release"));
  EXPECT_THAT(checks["token"], HasSubstr("pass WebSockets"));
}

}  // namespace
}  // namespace weft::testing
