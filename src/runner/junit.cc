#include "runner/junit.h"

#include <expat.h>

#include <ctime>
#include <fstream>
#include <map>
#include <memory>

#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/model/log.h"

namespace weft::runner {
namespace {

constexpr size_t kMostJUnitBytes = 1 << 20;  // of lines: more than a job's signatures may be

std::string Attribute(const char** attributes, std::string_view name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (name == attributes[0]) return attributes[1];
  }
  return "";
}

// Tells of each test case as it closes, or at its first failure, since the file may be cut short.
struct JUnitReader {
  void Open(std::string_view element, const char** attributes) {
    if (!is_junit && element != "testsuites" && element != "testsuite")
      return void(XML_StopParser(parser.get(), XML_FALSE));
    is_junit = true;
    if (element == "testcase") {
      const std::string suite = Attribute(attributes, "classname"), name = Attribute(attributes, "name");
      const std::string status = Attribute(attributes, "status");
      test = {suite.empty() || suite == name ? name : suite + "." + name,
              status == "notrun" || status == "disabled" ? "skipped" : "passed",
              FromSeconds(std::strtod(Attribute(attributes, "time").c_str(), nullptr))};
    } else if (element == "skipped") {
      test.outcome = "skipped";
    } else if (element == "failure" || element == "error") {
      test.outcome = "failed";
      test.message = Attribute(attributes, "message");
      Close("testcase");
    }
  }

  void Close(std::string_view element) {
    if (element == "testcase" && !test.name.empty()) visit(std::exchange(test, {}));
  }

  // Returns what is wrong with it, if it is a JUnit file.
  std::string Read(const Path& path) {
    XML_SetUserData(parser.get(), this);
    XML_SetElementHandler(
        parser.get(),
        [](void* self, const char* element, const char** attributes) {
          static_cast<JUnitReader*>(self)->Open(element, attributes);
        },
        [](void* self, const char* element) { static_cast<JUnitReader*>(self)->Close(element); });
    std::ifstream file(path, std::ios::binary);
    std::string piece(64 << 10, '\0');
    bool sound = true;
    while (sound && file) {
      file.read(piece.data(), std::ssize(piece));
      sound = XML_Parse(parser.get(), piece.data(), static_cast<int>(file.gcount()), file ? 0 : 1) == XML_STATUS_OK;
    }
    return is_junit && !sound ? XML_ErrorString(XML_GetErrorCode(parser.get())) : "";
  }

  std::function<void(model::TestCase)> visit;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser{XML_ParserCreate(nullptr), XML_ParserFree};
  bool is_junit = false;
  model::TestCase test;
};

std::vector<Path> XmlFilesWritten(const std::vector<Path>& folders, std::filesystem::file_time_type since) {
  namespace fs = std::filesystem;
  std::vector<Path> files;
  for (const Path& folder : folders) {
    std::error_code ended, gone;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, ended);
         entry != fs::recursive_directory_iterator(); entry.increment(ended)) {
      const std::string& name = entry->path().native();
      if (name.ends_with("/.git")) entry.disable_recursion_pending();
      if (name.ends_with(".xml") && fs::is_regular_file(entry->symlink_status(gone)) &&
          entry->last_write_time(gone) >= since)
        files.push_back(entry->path());
    }
  }
  return files;
}

}  // namespace

std::filesystem::file_time_type FileClockNow() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return std::chrono::file_clock::from_sys(std::chrono::sys_seconds(std::chrono::seconds(now.tv_sec)) +
                                           std::chrono::nanoseconds(now.tv_nsec));
}

std::string FailuresInJUnitFiles(const std::vector<Path>& folders, std::filesystem::file_time_type since) {
  std::string lines;
  for (const Path& file : XmlFilesWritten(folders, since)) {
    bool too_many = false;
    const std::string fault =
        JUnitReader{[&](const model::TestCase& test) {
          if (test.outcome != "failed" || (too_many = lines.size() >= kMostJUnitBytes)) return;
          lines += fmt::format("{}{}\t{}\n", model::kFailedTest, SafeName(test.name), SafeName(test.message));
        }}.Read(file);
    if (fault.empty() && !too_many) continue;
    lines += fmt::format("{}{}: {}\n", model::kUnreadTests, SafeName(file.filename().native()),
                         too_many ? "too many failures" : fault);
  }
  return lines;
}

model::TestResults ResultsInJUnitFiles(const std::vector<Path>& folders, std::filesystem::file_time_type since,
                                       const std::function<std::string(std::string_view)>& mask) {
  constexpr size_t kMostFailures = 200, kMostSlow = 20, kLongestText = 1000;
  model::TestResults results;
  std::multimap<Duration, model::TestCase, std::greater<>> slowest;
  const auto note = [&](model::TestCase test) {
    ++(test.outcome == "failed" ? results.failed : test.outcome == "passed" ? results.passed : results.skipped);
    if (test.outcome == "failed" && results.cases.size() < kMostFailures) results.cases.push_back(test);
    if (test.outcome != "passed") return;
    const Duration took = test.duration_ms;
    slowest.emplace(took, std::move(test));
    if (slowest.size() > kMostSlow) slowest.erase(std::prev(slowest.end()));
  };
  for (const Path& file : XmlFilesWritten(folders, since)) JUnitReader{note}.Read(file);
  for (auto& [took, test] : slowest) results.cases.push_back(std::move(test));
  for (model::TestCase& test : results.cases) {
    for (std::string* text : {&test.name, &test.message}) *text = FirstCharacters(mask(*text), kLongestText);
  }
  return results;
}

}  // namespace weft::runner
