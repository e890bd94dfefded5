#include "runner/output_reader.h"

#include "weft/base/text.h"

namespace weft::runner {
namespace {

constexpr size_t kLongestLine = 1 << 20;

std::string Unescape(std::string_view text, bool in_property) {
  std::string plain = ReplaceAll(ReplaceAll(text, "%0D", "\r"), "%0A", "\n");
  if (in_property) plain = ReplaceAll(ReplaceAll(plain, "%3A", ":"), "%2C", ",");
  return ReplaceAll(plain, "%25", "%");
}

}  // namespace

std::optional<WorkflowCommand> ParseWorkflowCommand(std::string_view line) {
  size_t start = 0;
  while (start < line.size() && (line[start] == ' ' || line[start] == '\t')) ++start;
  line.remove_prefix(start);
  // Old actions still write ##[name a=1;b=2]data.
  const bool old_form = line.starts_with("##[");
  if (!old_form && !line.starts_with("::")) return std::nullopt;
  line.remove_prefix(old_form ? 3 : 2);
  const std::string_view closer = old_form ? "]" : "::";
  const size_t end = line.find(closer);
  if (end == std::string_view::npos) return std::nullopt;
  if (line.ends_with('\r')) line.remove_suffix(1);
  const std::string_view head = line.substr(0, end);
  const size_t space = std::min(head.find(' '), head.size());
  WorkflowCommand command{std::string(head.substr(0, space)), {}, Unescape(line.substr(end + closer.size()), false)};
  for (const std::string& property : SplitList(head.substr(space), old_form ? ";" : ",")) {
    const size_t equals = property.find('=');
    if (equals != std::string::npos)
      command.properties[ToLower(property.substr(0, equals))] = Unescape(property.substr(equals + 1), true);
  }
  return command;
}

void OutputReader::Feed(std::string_view bytes) {
  if (const size_t last_break = bytes.rfind('\n'); last_break != std::string_view::npos) {
    const size_t carried = partial_.empty() ? 0 : bytes.find('\n') + 1;
    TakeLines(std::exchange(partial_, {}).append(bytes.substr(0, carried)));
    TakeLines(bytes.substr(carried, last_break + 1 - carried));
    bytes.remove_prefix(last_break + 1);
  }
  partial_ += bytes;
  if (partial_.size() <= kLongestLine) return;
  const size_t cut = setting_.reporter.SafeCut(partial_);
  TakeLines(std::string_view(partial_).substr(0, cut));
  partial_.erase(0, cut);
}

void OutputReader::Close() { TakeLines(std::exchange(partial_, {})); }

// Plain lines go to the log in runs, which keeps a large log cheap.
void OutputReader::TakeLines(std::string_view lines) {
  const char* unlogged = lines.data();
  const auto log_up_to = [&](const char* end) {
    if (end > unlogged) setting_.reporter.Log({unlogged, end});
    unlogged = end;
  };
  while (!lines.empty()) {
    const std::string_view line = TakeLine(lines);
    if (const auto command = ParseWorkflowCommand(line)) {
      log_up_to(line.data());
      if (Follow(*command)) {
        if (echo_ && command->name != "add-mask") setting_.reporter.Log(line);
        unlogged = lines.data();
      }
    } else if (!setting_.matchers.empty()) {
      if (auto found = setting_.matchers.Match(line, setting_.workspace)) {
        found->step = setting_.step;
        setting_.reporter.Annotate(std::move(*found), false);
      }
    }
  }
  log_up_to(lines.data());
}

// False if it is no command after all.
bool OutputReader::Follow(const WorkflowCommand& command) {
  if (resume_word_) {
    const bool resumes = command.name == *resume_word_;
    if (resumes) resume_word_.reset();
    return resumes;
  }
  const std::string name = ToLower(command.name);
  const auto property = [&](const char* key) {
    return command.properties.contains(key) ? command.properties.at(key) : "";
  };
  Reporter& reporter = setting_.reporter;
  try {
    if (name == "error" || name == "warning" || name == "notice") {
      Annotate(name == "error" ? "failure" : name, command);
    } else if (name == "group" || name == "endgroup" || name == "debug") {
      if (name != "debug" || setting_.debug) reporter.Log(fmt::format("##[{}]{}", name, command.data));
    } else if (name == "add-mask") {
      reporter.AddSecret(command.data);
    } else if (name == "set-output" || name == "save-state") {
      if (property("name").empty()) throw Error(Error::kInvalid, "it needs a name");
      (name == "set-output" ? products.outputs : products.state).Set(property("name"), command.data);
    } else if (name == "set-env" || name == "add-path") {
      Export(command);
    } else if (name == "stop-commands") {
      if (command.data.empty()) throw Error(Error::kInvalid, "it needs a word to resume with");
      resume_word_ = command.data;
    } else if (name == "echo") {
      echo_ = EqualsIgnoreCase(Trim(command.data), "on");
    } else if (name == "add-matcher") {
      for (const std::string& warning : setting_.matchers.Add(setting_.workspace / command.data))
        Annotate("warning", {.data = warning});
    } else if (name == "remove-matcher") {
      setting_.matchers.Remove(property("owner"));
    } else {
      return false;
    }
  } catch (const Error& error) {
    Annotate("failure", {.data = fmt::format("Cannot follow ::{}::: {}", name, error.what())});
    products.failed = true;
  }
  return true;
}

void OutputReader::Annotate(const std::string& level, WorkflowCommand command) {
  auto& properties = command.properties;
  const Path file = properties["file"];
  setting_.reporter.Annotate({.annotation_level = level,
                              .message = std::move(command.data),
                              .title = properties["title"],
                              .path = file.is_absolute() && IsWithin(file, setting_.workspace)
                                          ? file.lexically_relative(setting_.workspace)
                                          : file,
                              .start_line = ParseInteger(properties["line"]),
                              .end_line = ParseInteger(properties["endline"]),
                              .start_column = ParseInteger(properties[properties.contains("col") ? "col" : "column"]),
                              .end_column = ParseInteger(properties["endcolumn"]),
                              .step = setting_.step});
}

// Any text that a step prints could give these, so they are off unless the workflow asks.
void OutputReader::Export(WorkflowCommand command) {
  const bool is_path = EqualsIgnoreCase(command.name, "add-path");
  if (!setting_.allow_set_env) {
    throw Error(Error::kInvalid, "it is disabled; append to the file in ${} instead",
                is_path ? "GITHUB_PATH" : "GITHUB_ENV");
  }
  if (is_path) return products.exports.path.push_back(command.data);
  products.exports.env.Set(command.properties["name"], command.data);
}

}  // namespace weft::runner
