#include "runner/junit.h"

#include <expat.h>

#include <ctime>
#include <fstream>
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

struct JUnitReader {
  void Open(std::string_view element, const char** attributes) {
    if (!is_junit && element != "testsuites" && element != "testsuite")
      return void(XML_StopParser(parser.get(), XML_FALSE));
    is_junit = true;
    if (element == "testcase") {
      const std::string suite = Attribute(attributes, "classname"), name = Attribute(attributes, "name");
      test = suite.empty() || suite == name ? name : suite + "." + name;
    } else if ((element == "failure" || element == "error") && !test.empty() && lines.size() < kMostJUnitBytes) {
      lines += fmt::format("{}{}\t{}\n", model::kFailedTest, SafeName(std::exchange(test, "")),
                           SafeName(Attribute(attributes, "message")));
    }
  }

  void Read(const Path& path) {
    XML_SetUserData(parser.get(), this);
    XML_SetStartElementHandler(parser.get(), [](void* self, const char* element, const char** attributes) {
      static_cast<JUnitReader*>(self)->Open(element, attributes);
    });
    std::ifstream file(path, std::ios::binary);
    std::string piece(64 << 10, '\0');
    bool sound = true;
    while (sound && file) {
      file.read(piece.data(), std::ssize(piece));
      sound = XML_Parse(parser.get(), piece.data(), static_cast<int>(file.gcount()), file ? 0 : 1) == XML_STATUS_OK;
    }
    if (!is_junit || (sound && lines.size() < kMostJUnitBytes)) return;
    lines += fmt::format("{}{}: {}\n", model::kUnreadTests, SafeName(path.filename().native()),
                         sound ? "too many failures" : XML_ErrorString(XML_GetErrorCode(parser.get())));
  }

  std::string& lines;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser{XML_ParserCreate(nullptr), XML_ParserFree};
  bool is_junit = false;
  std::string test;
};

}  // namespace

std::filesystem::file_time_type FileClockNow() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return std::chrono::file_clock::from_sys(std::chrono::sys_seconds(std::chrono::seconds(now.tv_sec)) +
                                           std::chrono::nanoseconds(now.tv_nsec));
}

std::string FailuresInJUnitFiles(const std::vector<Path>& folders, std::filesystem::file_time_type since) {
  namespace fs = std::filesystem;
  std::string lines;
  for (const Path& folder : folders) {
    std::error_code ended, gone;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, ended);
         entry != fs::recursive_directory_iterator(); entry.increment(ended)) {
      if (entry->path().filename() == ".git") entry.disable_recursion_pending();
      if (entry->path().extension() == ".xml" && fs::is_regular_file(entry->symlink_status(gone)) &&
          entry->last_write_time(gone) >= since) {
        JUnitReader{lines}.Read(entry->path());
      }
    }
  }
  return lines;
}

}  // namespace weft::runner
