#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weft/base/files.h"
#include "weft/expr/template.h"
#include "weft/workflow/diagnostics.h"

namespace weft::workflow {

struct Schema;
struct Entry;

/// A place in a YAML file, and what stands there.
struct Node {
  using Kind = expr::Value::Kind;

  Kind kind = Kind::kNull;
  expr::Value scalar;  ///< Typed by YAML 1.2, so `on` and `yes` are strings.
  std::string typed;   ///< A number as the file spells it.
  std::vector<Node> items;
  std::vector<Entry> entries;
  const Source* source = nullptr;
  size_t offset = 0;

  /// These three are set by Validate.
  std::shared_ptr<const expr::Template> expression;
  const Schema* schema = nullptr;  ///< What the expression's value must fit.
  bool faulty = false;             ///< It, or something below it, has an error.

  std::string text() const { return scalar.ToString(); }

  /// A mapping's value; null if the key is absent or this is no mapping.
  const Node* Find(std::string_view key) const;

  /// A list's items, or else this node alone.
  std::vector<const Node*> AsList() const;

  /// A fault here, or `within` bytes into a string's value.
  Diagnostic Fault(std::string message, size_t within = std::string::npos) const;
  Diagnostic Warning(std::string message, size_t within = std::string::npos) const;

  /// Throws InvalidFile with one fault here.
  [[noreturn]] void Fail(std::string message) const;
};

struct Entry {
  Node key;
  Node value;
};

/// Finds `key` under a node that may itself be absent.
inline const Node* Find(const Node* node, std::string_view key) { return node != nullptr ? node->Find(key) : nullptr; }

/// A scalar's text; empty if the node is absent.
inline std::string TextOf(const Node* node) { return node != nullptr ? node->text() : ""; }

/// The texts of a list, or of one scalar; none if the node is absent or null.
std::vector<std::string> TextsOf(const Node* node);

/// A mapping's entries; none if the node is absent.
const std::vector<Entry>& EntriesOf(const Node* node);

/// One YAML document. Nodes point into it, so it stays where it is made.
struct Document {
  Source source;
  Node root;
};

/// A file's bytes. Throws kTooLarge past the limit.
std::string ReadYamlBytes(const Path& path);

/// Reads a file as people save it: UTF-8 or UTF-16, with any line ends. Faults that leave a tree to look at go to
/// `diagnostics`; any other throws InvalidFile.
std::unique_ptr<Document> ReadYaml(std::string name, std::string_view bytes, Diagnostics& diagnostics);

}  // namespace weft::workflow
