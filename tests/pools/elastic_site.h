#pragma once

#include <set>

#include "site/site.h"

namespace weft::testing {

class ElasticSite : public Site {
 protected:
  ElasticSite() {
    MakeFolders(scratch / "tmp");
    environment["TMPDIR"] = scratch / "tmp";
  }

  static std::string Matrix(int legs, const std::string& script, const std::string& label = "big") {
    std::vector<int> numbers(legs);
    for (int leg = 0; leg < legs; ++leg) numbers[leg] = leg;
    return fmt::format(
        "on: push\njobs:\n  j:\n    runs-on: {}\n    strategy: {{matrix: {{n: [{}]}}}}\n    steps:\n      - run: {}\n",
        label, fmt::join(numbers, ", "), DumpJson(script));
  }

  std::set<std::string> RunnersOf(int64_t run) const {
    std::set<std::string> names;
    for (const Json& job : Jobs(run)) names.insert(job["runner_name"].get<std::string>());
    return names;
  }

  bool WaitsBecause(int64_t run, const std::string& text) const {
    return Eventually([&] { return DumpJson(Jobs(run)).find(text) != std::string::npos; });
  }

  // The daemon knows of no runner, and of no token but its own two.
  bool ReturnsToZero() const {
    return Eventually([&] { return Get("/runners")["total_count"] == 0 && Get("/tokens")["total_count"] == 2; });
  }
};

}  // namespace weft::testing
