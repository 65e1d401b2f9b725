#include "core/measure/kernel_classes.hpp"

#include <algorithm>
#include <vector>

#include "core/recipe/document.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace aorta {

namespace {

struct KernelClass {
  std::string name;
  std::vector<Regex> of_words;
  std::vector<Regex> of_own_name;
  std::vector<Regex> of_whole_name;
};

KernelClass read_class(const Node& node) {
  node.allow_keys({"class", "words", "name", "anywhere"});
  const auto patterns = [&](const char* key) {
    std::vector<Regex> list;
    for (const auto& item : node.find(key) != nullptr ? node.find(key)->one_or_more() : std::vector<Node>())
      list.push_back(item.as_regex());
    return list;
  };
  const auto& name = node.require("class").as_text();
  if (!is_identifier(replace_all(name, " ", "_")))
    node.require("class").reject("a class is named by letters, digits, blanks and '_'");
  const bool is_special = lower(name) == communication_class || lower(name) == copy_class;
  auto words = patterns("words");
  for (auto& pattern : words) pattern = Regex(text_of(R"(\b(?:{})\b)", pattern.pattern()));
  return {is_special ? lower(name) : name, std::move(words), patterns("name"), patterns("anywhere")};
}

std::vector<KernelClass> read_classes() {
  std::vector<KernelClass> classes;
  for (const auto& node : read_table_entries("AORTA_KERNELS_PATH", "kernels.toml", "class"))
    classes.push_back(read_class(node));
  return classes;
}

// "vllm rms norm kernel 2 d", from vllm::RMSNorm_kernel2d.
std::string words_of_name(std::string_view name) {
  static const Regex word("[A-Z]?[a-z]++|[A-Z]+(?![a-z])|[0-9]++");
  std::string words;
  for (auto match = word.search(name); match; match = word.search(name, {match->end, name.size(), false}))
    words += (words.empty() ? "" : " ") + lower(match->groups[0].value_or(""));
  return words;
}

}  // namespace

std::string_view class_of_kernel(std::string_view name) {
  static const auto classes = read_classes();
  // The arguments of an ordinary kernel may mention anything.
  const auto own = own_kernel_name(name);
  const auto words = words_of_name(own);
  const auto matches = [](const std::vector<Regex>& patterns, std::string_view text) {
    return std::ranges::any_of(patterns, [&](const Regex& pattern) { return pattern.found_in(text); });
  };
  for (const auto& each : classes) {
    if (matches(each.of_words, words) || matches(each.of_own_name, own) || matches(each.of_whole_name, name))
      return each.name;
  }
  return other_class;
}

}  // namespace aorta
