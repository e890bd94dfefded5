#include "weft/workflow/yaml.h"

#include <cmath>
#include <map>
#include <sstream>
#include <unordered_map>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "workflow/yaml_text.h"

namespace weft::workflow {
namespace {

constexpr std::string_view kCoreTag = "tag:yaml.org,2002:";

// YAML 1.2's core schema.
expr::Value TypePlainScalar(const std::string& text) {
  const auto spells = [](std::string_view word, std::initializer_list<std::string_view> spellings) {
    return std::ranges::find(spellings, word) != spellings.end();
  };
  if (spells(text, {"", "~", "null", "Null", "NULL"})) return {};
  if (spells(text, {"true", "True", "TRUE"})) return true;
  if (spells(text, {"false", "False", "FALSE"})) return false;
  if (spells(text, {".nan", ".NaN", ".NAN"})) return std::nan("");
  const std::string_view unsigned_text = std::string_view(text).substr(text[0] == '-' || text[0] == '+' ? 1 : 0);
  if (spells(unsigned_text, {".inf", ".Inf", ".INF"})) return text[0] == '-' ? -HUGE_VAL : HUGE_VAL;
  if (unsigned_text.find_first_of("0123456789.") != 0) return text;
  const double number = expr::ParseNumber(text);
  return std::isfinite(number) ? expr::Value(number) : expr::Value(text);
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(Document& document, const ParserInput& input, Diagnostics& diagnostics)
      : document_(document), input_(input), diagnostics_(diagnostics) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ == 1) return;
    for (std::string_view rest = std::string_view(text()).substr(OffsetOf(mark)); !rest.empty();) {
      const std::string_view line = Trim(TakeLine(rest));
      if (line.empty() || line == "---" || line == "..." || line.starts_with('#')) continue;
      const bool marked = text().compare(OffsetOf(mark), 3, "---") == 0;
      Stop(OffsetOf(mark), marked ? "a second YAML document starts here; a file holds one"
                                  : "this stands outside the document; check its indentation");
    }
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Node node = Begin(mark);
    // An empty value is marked at whatever comes next, often lines below.
    if (!open_.empty() && open_.back().key) node.offset = open_.back().key->offset;
    Finish(std::move(node), anchor, {1, 0, 1});
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = Begin(mark);
    const size_t content = SkipProperties(text(), node.offset);
    if ((text()[content] == '"' || text()[content] == '\'') && QuoteRunsAway(text(), content)) {
      Stop(content, "this quote is not closed");
    }
    TypeScalar(node, tag, RestoreQuestionMarks(value));
    Finish(std::move(node), anchor, {1, value.size(), 1});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Stop(OffsetOf(mark), "this alias is inside the value that it stands for");
    Charge(found->second.weight, OffsetOf(mark));
    Node copy = found->second.node;
    Attach(std::move(copy), found->second.weight);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(mark, Node::Kind::kArray, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(mark, Node::Kind::kObject, anchor);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  // What a node costs with its aliases written out.
  struct Weight {
    size_t nodes = 0;
    size_t bytes = 0;
    size_t depth = 0;
  };
  struct Level {
    Node node;
    YAML::anchor_t anchor = 0;
    Weight weight;
    std::optional<Node> key;
    std::unordered_map<std::string, size_t> seen;  // lower-case keys, to their place in `node`
  };
  struct Anchored {
    Node node;
    Weight weight;
  };

  const std::string& text() const { return document_.source.text; }
  size_t OffsetOf(const YAML::Mark& mark) const { return std::min(input_.SourceOffset(mark.pos), text().size()); }
  Node Begin(const YAML::Mark& mark) const { return {.source = &document_.source, .offset = OffsetOf(mark)}; }

  [[noreturn]] void Stop(size_t offset, std::string message) {
    diagnostics_.Add(Diagnostic::At(document_.source, offset, Severity::kError, std::move(message)));
    throw InvalidFile(diagnostics_.Sorted());
  }

  void TypeScalar(Node& node, const std::string& tag, std::string value) {
    const bool quoted = tag == "!" && text()[node.offset] != '!';
    const std::string core = tag.starts_with(kCoreTag) ? tag.substr(kCoreTag.size()) : "";
    node.scalar = quoted || core == "str" ? expr::Value(value) : TypePlainScalar(value);
    node.kind = node.scalar.kind();
    if (node.kind == Node::Kind::kNumber) node.typed = std::move(value);
    if (quoted || tag == "?" || core == "str") return;
    static const std::map<std::string, Node::Kind> kTagged = {{"null", Node::Kind::kNull},
                                                              {"bool", Node::Kind::kBoolean},
                                                              {"int", Node::Kind::kNumber},
                                                              {"float", Node::Kind::kNumber}};
    const auto wanted = kTagged.find(core);
    if (wanted != kTagged.end() && wanted->second == node.kind) return;
    node.faulty = true;
    diagnostics_.Add(node.Fault(wanted != kTagged.end()
                                    ? fmt::format("this is not a valid !!{}", core)
                                    : "YAML reads a leading ! as a tag; put the expression in ${{ }} or in quotes"));
  }

  void Charge(const Weight& weight, size_t offset) {
    total_.nodes += weight.nodes;
    total_.bytes += weight.bytes;
    const Limits& limits = CurrentLimits();
    if (open_.size() + weight.depth > limits.yaml_depth) {
      Stop(offset, fmt::format("the file is nested past the limit of {} levels ('max_yaml_depth')", limits.yaml_depth));
    }
    if (total_.nodes > limits.yaml_values) {
      Stop(offset,
           fmt::format("with its aliases written out, the file passes the limit of {} values ('max_yaml_values')",
                       limits.yaml_values));
    }
    if (const auto most = static_cast<int64_t>(limits.file_bytes) * 16; std::cmp_greater(total_.bytes, most)) {
      Stop(offset, fmt::format("with its aliases written out, the file passes the limit of {} (16 times 'max_file_mb')",
                               FormatBytes(most)));
    }
  }

  void Open(const YAML::Mark& mark, Node::Kind kind, YAML::anchor_t anchor) {
    Charge({1, 0, 1}, OffsetOf(mark));
    open_.push_back({Begin(mark), anchor, {1, 0, 1}});
    open_.back().node.kind = kind;
  }

  void Close() {
    Level level = std::move(open_.back());
    open_.pop_back();
    Remember(level.node, level.anchor, level.weight);
    Attach(std::move(level.node), level.weight);
  }

  void Finish(Node scalar, YAML::anchor_t anchor, const Weight& weight) {
    Charge(weight, scalar.offset);
    Remember(scalar, anchor, weight);
    Attach(std::move(scalar), weight);
  }

  void Remember(const Node& node, YAML::anchor_t anchor, const Weight& weight) {
    if (anchor == YAML::NullAnchor) return;
    Charge(weight, node.offset);
    anchors_[anchor] = {node, weight};
  }

  void Attach(Node node, const Weight& weight) {
    if (open_.empty()) {
      if (documents_ == 1) document_.root = std::move(node);
      return;
    }
    Level& parent = open_.back();
    parent.weight = {parent.weight.nodes + weight.nodes, parent.weight.bytes + weight.bytes,
                     std::max(parent.weight.depth, weight.depth + 1)};
    if (parent.node.kind == Node::Kind::kArray) {
      parent.node.items.push_back(std::move(node));
    } else if (!parent.key) {
      parent.key = std::move(node);
    } else {
      AddEntry(parent, *std::exchange(parent.key, std::nullopt), std::move(node));
    }
  }

  void AddEntry(Level& parent, Node key, Node value) {
    if (key.kind >= Node::Kind::kArray) {
      diagnostics_.Add(key.Fault("a key must be plain text; if this is an expression, it starts with ${{"));
      parent.node.faulty = true;
      return;
    }
    key.scalar = key.text();
    key.kind = Node::Kind::kString;
    const auto [earlier, added] = parent.seen.emplace(ToLower(key.scalar.text()), parent.node.entries.size());
    if (added || expr::Template::HasExpression(key.scalar.text())) {
      parent.node.entries.push_back({std::move(key), std::move(value)});
      return;
    }
    const Node& first = parent.node.entries[earlier->second].key;
    diagnostics_.Add(key.Fault(fmt::format("the key '{}' is already set on line {}{}", key.text(), first.Fault("").line,
                                           first.text() == key.text() ? "" : " (keys ignore case)")));
  }

  Document& document_;
  const ParserInput& input_;
  Diagnostics& diagnostics_;
  std::vector<Level> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  Weight total_;
  int documents_ = 0;
};

}  // namespace

std::string ReadYamlBytes(const Path& path) { return ReadFile(path, CurrentLimits().file_bytes, "max_file_mb"); }

std::unique_ptr<Document> ReadYaml(std::string name, std::string_view bytes, Diagnostics& diagnostics) {
  auto document = std::make_unique<Document>();
  document->source.name = std::move(name);
  document->root.source = &document->source;
  DecodeYaml(bytes, document->source);
  const ParserInput input(document->source.text);
  try {
    std::istringstream stream(input.text());
    YAML::Parser parser(stream);
    TreeBuilder builder(*document, input, diagnostics);
    // Not a loop: on some broken files yaml-cpp finds empty documents without end.
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    const size_t offset = input.SourceOffset(error.mark.pos);
    Diagnostic fault = ExplainSyntaxError(document->source, offset, RestoreQuestionMarks(error.msg));
    // A line that has a fault already has confused the parser, and has no second one.
    const std::vector<Diagnostic> earlier = diagnostics.Sorted();
    if (earlier.empty() || earlier.back().line != fault.line) diagnostics.Add(std::move(fault));
    diagnostics.ThrowIfErrors();
  }
  return document;
}

}  // namespace weft::workflow
