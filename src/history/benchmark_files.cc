#include "history/benchmark_files.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <re2/re2.h>

#include "history/json_file.h"
#include "weft/base/text.h"
#include "weft/insight/series.h"

namespace weft::history {
namespace {

using JsonValue = boost::json::value;

// Python and Google Benchmark both write these, which JSON lacks.
std::string WithoutNonNumbers(std::string text) {
  if (text.find("NaN") == std::string::npos && text.find("Infinity") == std::string::npos) return text;
  static const RE2 kUpToNext(R"(((?s:[^"]|"(?:[^"\\]|\\.)*")*?)-?(?:NaN|Infinity))", RE2::Latin1);
  std::string clean, before;
  re2::StringPiece rest(text);
  while (RE2::Consume(&rest, kUpToNext, &before)) clean.append(before).append("null");
  return clean.append(rest.data(), rest.size());
}

// The last word that tells decides, as in "compression_time" and "memory_bandwidth"; a unit counts only without one.
Better DirectionOf(std::string metric) {
  static const RE2 kHump("([a-z])([A-Z])"), kOther("[^a-z0-9]+");
  static const RE2 kBad("errors?|failures?|misses|faults|breaks|loss|perplexity");
  static const RE2 kLower("(run|wall)?time|latency|duration|mem(ory)?|size|cycles|instructions|overhead");
  static const RE2 kHigher("speedup|throughput|bandwidth|accuracy|score|[gt]?flops|qps|fps|tps|savings?|reduction");
  static const RE2 kUnit("[mnu]?s|sec(ond)?s?|bytes|[kmg]i?b"), kRate(" per [mnu]?s(ec(ond)?)?\\b"),
      kTail(" (per|to) .*");
  if (metric == kPassRate || metric == "compression_ratio") return Better::kHigher;
  RE2::GlobalReplace(&metric, kHump, "\\1 \\2");
  metric = ReplaceAll(ToLower(metric), "/", " per ");
  RE2::GlobalReplace(&metric, kOther, " ");
  const bool is_rate = RE2::PartialMatch(metric, kRate);
  RE2::Replace(&metric, kTail, "");
  Better better = is_rate ? Better::kHigher : Better::kUnknown;
  for (const std::string& word : SplitList(ReplaceAll(metric, "speed up", "speedup"), " ")) {
    if (RE2::FullMatch(word, kHigher)) better = Better::kHigher;
    if (RE2::FullMatch(word, kBad) || (!is_rate && RE2::FullMatch(word, kLower))) better = Better::kLower;
    if (better == Better::kUnknown && RE2::FullMatch(word, kUnit)) better = Better::kLower;
  }
  return better;
}

// Files hold lists, booleans and numbers where names are meant.
std::string NameIn(const JsonValue* object, const char* key) {
  const JsonValue* member = MemberOf(object, key);
  if (member != nullptr && member->is_array()) member = member->get_array().empty() ? nullptr : &member->get_array()[0];
  return member != nullptr && member->is_string() ? std::string(Trim(member->get_string())) : "";
}

std::string FirstOf(std::initializer_list<std::string> names) {
  const auto* found = std::ranges::find_if_not(names, &std::string::empty);
  return found != names.end() ? *found : "";
}

class BenchmarkReader {
 public:
  BenchmarkReader(const Path& file, std::string machine)
      : stem_(file.stem()), folder_(file.parent_path()), machine_(std::move(machine)) {}

  void Read(const JsonValue& document) {
    const bool googles = MemberOf(&document, "benchmarks") != nullptr;
    if (!googles && !document.is_array()) return ReadPyTorchRecord(document);
    size_t number = 0;
    for (const JsonValue& record : googles ? ListIn(&document, "benchmarks") : document.get_array()) {
      try {
        ++number;
        googles ? ReadGoogleRecord(record) : ReadPyTorchRecord(record);
      } catch (const Error& error) {
        throw Error(error.kind(), "item {} of the list: {}", number, error.what());
      }
    }
  }

  BenchmarkFile read;

 private:
  void Add(const store::Configuration& configuration, SeriesName name, const JsonValue& value, double scale = 1) {
    if (!value.is_number()) return;
    const double number = value.to_number<double>() * scale;
    if (!std::isfinite(number)) return;
    BenchmarkFile::Part& part =
        read.parts[{configuration.benchmark, configuration.mode, configuration.dtype, configuration.device}];
    if (part.series.empty()) part.configuration = configuration;
    auto& [known, values] = part.series[{name.suite, name.backend, name.model, name.metric}];
    if (!directions_.contains(name.metric)) directions_[name.metric] = DirectionOf(name.metric);
    if (name.better == Better::kUnknown) name.better = directions_[name.metric];
    if (values.empty()) known = std::move(name);
    values.push_back(number);
  }

  std::string DeviceOf(const JsonValue& record) const {
    static const std::set<std::string> kKinds = {"cpu", "cuda", "rocm", "xpu", "mps", "hpu"};
    const JsonValue* told = MemberOf(MemberOf(&record, "benchmark"), "extra_info");
    const boost::json::array& runners = ListIn(&record, "runners");
    const JsonValue* runner = runners.empty() ? nullptr : &runners[0];
    const std::string name = NameIn(runner, "name");  // a kind of device, or else often a host
    const std::string kind = FirstOf({NameIn(told, "device"), kKinds.contains(name) ? name : ""});
    const bool says_enough = !kind.empty() && !kKinds.contains(kind);
    const std::string hardware = FirstOf({folder_, NameIn(told, "arch"), NameIn(runner, "type"),
                                          says_enough || name == kind ? "" : name, says_enough ? "" : machine_});
    return kind.empty() || hardware.empty() || kind == hardware ? FirstOf({hardware, kind})
                                                                : fmt::format("{} ({})", kind, hardware);
  }

  void ReadPyTorchRecord(const JsonValue& record) {
    const JsonValue *benchmark = MemberOf(&record, "benchmark"), *model = MemberOf(&record, "model"),
                    *metric = MemberOf(&record, "metric"), *more = MemberOf(metric, "extra_info");
    const store::Configuration configuration{NameIn(benchmark, "name"), NameIn(benchmark, "mode"),
                                             NameIn(benchmark, "dtype"), DeviceOf(record)};
    SeriesName name{NameIn(model, "origins"), NameIn(model, "backend"),
                    NameIn(model, "name"),    NameIn(metric, "name"),
                    NameIn(more, "unit"),     FromName<Better>(FirstOf({NameIn(more, "better"), "unknown"}))};
    for (const auto& [text, key] :
         {std::pair(configuration.benchmark, "benchmark"), {name.model, "model"}, {name.metric, "metric"}}) {
      if (text.empty()) throw Error(Error::kInvalid, "a record needs a '{}' with a 'name'", key);
    }
    const boost::json::array& values = ListIn(metric, "benchmark_values");
    const std::string word = FirstOf({NameIn(more, "benchmark_values"), NameIn(metric, "benchmark_values")});
    if (name.metric == "accuracy" && !word.empty()) {
      name.metric = kPassRate;
      return Add(configuration, name,
                 word == "pass" || word == "eager_variation" || word == "pass_due_to_skip" ? 1 : 0);
    }
    if (values.empty() && word.empty() && MemberOf(metric, "benchmark_values") == nullptr)
      throw Error(Error::kInvalid, "the metric '{}' has no 'benchmark_values'", name.metric);
    for (const JsonValue& value : values) {
      if (!value.is_number() && !value.is_null()) throw Error(Error::kInvalid, "'benchmark_values' must be numbers");
      Add(configuration, name, value);
    }
  }

  void ReadGoogleRecord(const JsonValue& record) {
    static const std::map<std::string, double> kNanoseconds = {
        {"", 1}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    static const std::set<std::string_view> kNoMetrics = {
        "family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations"};
    const std::string model = FirstOf({TextIn(&record, "run_name"), TextIn(&record, "name")});
    if (model.empty()) throw Error(Error::kInvalid, "a benchmark needs a 'name'");
    // Aggregates follow their repetitions, unless they are all that was asked for.
    const bool aggregate = TextIn(&record, "run_type") == "aggregate";
    if (aggregate && (TextIn(&record, "aggregate_name") != "median" || repeated_.contains(model))) return;
    const auto says = [&](const char* key) {
      return MemberOf(&record, key) != nullptr && *MemberOf(&record, key) == true;
    };
    if (says("skipped")) return;
    repeated_.insert(model);
    const store::Configuration configuration{stem_, "", "", FirstOf({folder_, machine_})};
    Add(configuration, {"", "", model, kPassRate}, says("error_occurred") ? 0 : 1);
    const auto unit = kNanoseconds.find(TextIn(&record, "time_unit"));
    if (unit == kNanoseconds.end()) throw Error(Error::kInvalid, "'time_unit' must be ns, us, ms or s");
    for (const auto& [key, value] : says("error_occurred") ? boost::json::object() : record.get_object()) {
      const bool is_time = key == "real_time" || key == "cpu_time";
      if (!kNoMetrics.contains(key))
        Add(configuration, {"", "", model, key, is_time ? "ns" : ""}, value, is_time ? unit->second : 1);
    }
  }

  const std::string stem_, folder_, machine_;
  std::set<std::string> repeated_;
  std::map<std::string, Better> directions_;
};

}  // namespace

Reading ReadingOf(const std::vector<double>& repetitions) {
  const double value = insight::Median(repetitions);
  const auto count = static_cast<double>(repetitions.size());
  double squares = 0;
  for (const double one : repetitions) squares += std::pow(insight::Gap(one, value), 2);
  return {value, count > 1 ? std::sqrt(squares / (count - 1) / count) : 0};
}

BenchmarkFile ReadBenchmarkFile(const std::string& file, std::string text, const std::string& machine) {
  text = WithoutNonNumbers(std::move(text));
  BenchmarkReader reader(file, machine);
  ForEachDocument(
      file, [rest = std::string_view(text)]() mutable { return std::exchange(rest, {}); },
      [&](const JsonValue& document) { reader.Read(document); });
  return std::move(reader.read);
}

int64_t RecordBenchmarks(store::Store& store, const engine::Grant& grant, const std::string& file, std::string text) {
  const model::Run run = store.Read().Run(grant.run);
  std::vector<std::string> labels = store.Read().Job(grant.job).labels;
  const std::vector<std::string> all_labels = labels;
  std::erase_if(labels,
                [](const std::string& label) { return ToLower(label) == "self-hosted" || ToLower(label) == "linux"; });
  const BenchmarkFile read = ReadBenchmarkFile(
      file, std::move(text), fmt::format("{}", fmt::join(labels.empty() ? all_labels : labels, ", ")));
  if (!run.repo) return 0;
  const std::string branch = run.ad_hoc || !grant.fork.is_null() ? "" : run.head_branch.value_or("");
  std::vector<std::pair<store::Configuration, store::Packing>> packings;
  int64_t count = 0;
  for (const auto& [key, part] : read.parts) {
    std::vector<SeriesName> names;
    std::vector<Reading> readings;
    for (const auto& [id, series] : part.series) {
      names.push_back(series.first);
      readings.push_back(ReadingOf(series.second));
      if (series.first.metric == kPassRate) readings.back() = {std::ranges::min(series.second)};
    }
    count += std::ssize(names);
    packings.emplace_back(part.configuration, store::Packing(names, readings));
  }
  store.Commit([&](store::Writer& writer) {
    for (const auto& [configuration, packing] : packings)
      writer.PutMeasurement(grant.job, file, configuration, branch, packing);
  });
  return count;
}

}  // namespace weft::history
