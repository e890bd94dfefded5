#include "weft/base/text.h"
#include "weft/workflow/yaml.h"
#include "workflow/yaml_text.h"

namespace weft::workflow {
namespace {

// Quotes, escapes, indentation and folding make a string's value differ from the file's text, but its visible
// characters come in the same order in both.
size_t FileOffset(const Node& node, size_t within) {
  if (within == std::string::npos) return node.offset;
  const std::string_view file = node.source->text;
  const std::string& value = node.scalar.text();
  size_t at = SkipProperties(file, node.offset);
  if (file.find_first_of("|>", at) == at) at = file.find('\n', at);
  if (file.find_first_of("'\"", at) == at) ++at;
  for (size_t i = 0; i < value.size() && i <= within; ++i) {
    if (value[i] == ' ' || value[i] == '\n' || value[i] == '\t') continue;
    constexpr size_t kLongestGap = 400;
    const size_t gap = file.substr(std::min(at, file.size()), kLongestGap).find(value[i]);
    if (gap == std::string_view::npos) return node.offset;  // the character is written as an escape
    at += gap + (i < within ? 1 : 0);
  }
  return at;
}

}  // namespace

const Node* Node::Find(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (entry.key.scalar.text() == key) return &entry.value;
  }
  return nullptr;
}

std::vector<const Node*> Node::AsList() const {
  if (kind != Kind::kArray) return {this};
  std::vector<const Node*> list;
  list.reserve(items.size());
  for (const Node& item : items) list.push_back(&item);
  return list;
}

Diagnostic Node::Fault(std::string message, size_t within) const {
  return Diagnostic::At(*source, FileOffset(*this, within), Severity::kError, std::move(message));
}

Diagnostic Node::Warning(std::string message, size_t within) const {
  return Diagnostic::At(*source, FileOffset(*this, within), Severity::kWarning, std::move(message));
}

void Node::Fail(std::string message) const { throw InvalidFile({Fault(std::move(message))}); }

const std::vector<Entry>& EntriesOf(const Node* node) {
  static const std::vector<Entry> kNone;
  return node != nullptr ? node->entries : kNone;
}

std::vector<std::string> TextsOf(const Node* node) {
  std::vector<std::string> texts;
  if (node == nullptr || node->kind == Node::Kind::kNull) return texts;
  for (const Node* item : node->AsList()) texts.push_back(item->text());
  return texts;
}

}  // namespace weft::workflow
