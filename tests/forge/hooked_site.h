#pragma once

#include "site/site.h"
#include "weft/base/crypto.h"

namespace weft::testing {

constexpr const char* kHookSecret = "a shared secret";

/// A site to which the test delivers webhooks, as a forge would.
class HookedSite : public Site {
 protected:
  int Deliver(const std::string& event, const Json& payload, std::string id = "",
              const std::string& secret = kHookSecret) const {
    const std::string body = DumpJson(payload);
    if (id.empty()) id = Hex(RandomBytes(8));
    return Send({"POST",
                 "/webhooks/o/r",
                 {{"X-GitHub-Event", event},
                  {"X-GitHub-Delivery", id},
                  {"X-Hub-Signature-256", "sha256=" + Hex(HmacSha256(secret, body))}},
                 body},
                "")
        .status;
  }

  /// "FILE EVENT CONCLUSION" for each run, oldest first, once there are that many and all have ended.
  std::string Runs(size_t count) const {
    std::vector<std::string> runs;
    EXPECT_TRUE(Eventually([&] {
      runs.clear();
      const Json all = Get("/runs")["workflow_runs"];
      for (const Json& run : all) {
        if (run["conclusion"].is_null()) return false;
        runs.insert(runs.begin(), fmt::format("{} {} {}", run.value("path", ""), run.value("event", ""),
                                              run.value("conclusion", "")));
      }
      return runs.size() >= count;
    })) << daemon->err();
    return fmt::format("{}", fmt::join(runs, ", "));
  }

  std::string LogOfRun(int64_t run) const { return Log(Jobs(run).at(0)["id"]); }

  static std::string On(const std::string& events, const std::string& script = "true", const std::string& more = "") {
    return fmt::format(
        "on: {}\n{}\njobs:\n  j:\n    runs-on: self-hosted\n    steps:\n      - uses: actions/checkout@v4\n      - "
        "run: {}\n",
        events, more, DumpJson(script));
  }

  const Path secret_file = scratch.Write("secret", std::string(kHookSecret) + "\r\n");
};

}  // namespace weft::testing
