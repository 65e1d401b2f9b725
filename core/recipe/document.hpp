#pragma once

#include <string>
#include <string_view>

#include "core/recipe/node.hpp"

namespace aorta {

// Far above any real recipe, and low enough that a hostile one is refused at once.
struct DocumentLimits {
  static constexpr std::size_t bytes = 1U << 20U;
  static constexpr std::size_t depth = 32;
  static constexpr std::size_t keys = 2000;                  // in one mapping
  static constexpr std::size_t nodes = 200'000;              // after YAML aliases are expanded
  static constexpr std::size_t expanded_bytes = 16U << 20U;  // likewise
};

// Throws once a document outgrows DocumentLimits.
class DocumentBudget {
 public:
  void spend(const Node& node, std::size_t depth);

 private:
  std::size_t nodes_ = 0;
  std::size_t bytes_ = 0;
};

// The suffix of `path` picks JSON or TOML; anything else is YAML. The root must be a mapping.
Node parse_document(std::string_view bytes, const std::string& path);
// As UTF-8 with plain line ends, however it was saved.
std::string decode_text(std::string_view bytes, const std::string& path);
std::string read_document_bytes(const std::string& path);
Node read_document(const std::string& path);

// One per format, each in a file of its own because each library is slow to compile.
Node parse_yaml_document(const std::string& text, const std::string& path);
Node parse_toml_document(const std::string& text, const std::string& path);
Node parse_json_document(const std::string& text, const std::string& path);

std::string to_yaml(const Node& root);

// The entries named `key` of one of aorta's own tables in share/aorta, after those of the user's files, which the
// environment `variable` lists.
std::vector<Node> read_table_entries(const char* variable, const std::string& file, const char* key);

}  // namespace aorta
