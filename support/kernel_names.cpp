#include <map>
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/kernel_labels.hpp"
#include "support/text.hpp"

namespace aorta {
namespace {

std::string without_parameters(std::string name) {
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (auto at = name.size(); at-- > 1;) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

std::string without_namespaces(std::string_view name) {
  std::string out;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at, 2) == "::" && !out.empty() && is_word_character(out.back())) {
      while (!out.empty() && is_word_character(out.back())) out.pop_back();
      ++at;
    } else {
      out += name[at];
    }
  }
  return out;
}

// Keywords, and the wrappers that PyTorch puts around the functor that says what a kernel does.
bool says_nothing(std::string_view word) {
  static const Strings filler{"void",          "const",         "operator",     "unsigned", "auto",
                              "char",          "array",         "Array",        "ReduceOp", "func_wrapper_t",
                              "AUnaryFunctor", "BUnaryFunctor", "BinaryFunctor"};
  return contains(filler, word) || word.starts_with("lambda") || word.starts_with("gpu_kernel") ||
         word.ends_with("OffsetCalculator");
}

// The distinct words of template arguments, without those of parameter lists: names first, then plain types.
Strings telling_words(std::string_view arguments) {
  Strings words;
  int parentheses = 0;
  for (std::size_t at = 0; at < arguments.size() && words.size() < 20; ++at) {
    parentheses += static_cast<int>(arguments[at] == '(') - static_cast<int>(arguments[at] == ')');
    const auto start = at;
    while (at < arguments.size() && is_word_character(arguments[at])) ++at;
    if (at == start) continue;
    const auto word = arguments.substr(start, at-- - start);
    // A lambda's first parameter is often the only trace of the data type.
    const auto before = arguments.substr(0, start);
    const bool is_data_type = parentheses == 1 && (before.ends_with("lambda(") || before.ends_with("'("));
    if ((parentheses <= 0 || is_data_type) && !is_digit(word[0]) && !says_nothing(word))
      append_unique(words, std::string(word));
  }
  std::ranges::stable_partition(words,
                                [](const std::string& word) { return contains(word, '_') || word != lower(word); });
  return words;
}

// "elementwise_kernel<MulFunctor, float, ..>", or nothing if not even one argument fits.
std::optional<std::string> outline(const std::string& name, std::size_t limit) {
  const auto open = name.find('<');
  if (open == std::string::npos) return std::nullopt;
  auto text = name.substr(0, open + 1);
  for (const auto& word : telling_words(std::string_view(name).substr(open))) {
    if (character_count(text) + word.size() + std::string_view(", ..>").size() > limit) break;
    text += word + ", ";
  }
  return text.size() > open + 1 ? std::optional(text + "..>") : std::nullopt;
}

struct Lookalike {
  std::string* label;
  Strings words;
  Strings tag{};
};

// Tags each with its word at the first place where they differ, and so on among those that are still alike.
void tell_apart(const std::vector<Lookalike*>& group, std::size_t from) {
  constexpr std::size_t most_words = 3;
  if (group.size() < 2) return;
  const auto longest =
      std::ranges::max(group, {}, [](const Lookalike* each) { return each->words.size(); })->words.size();
  const auto word = [](const Lookalike* each, std::size_t at) {
    return at < each->words.size() ? each->words[at] : "-";
  };
  for (auto at = from; at < longest && group.front()->tag.size() < most_words; ++at) {
    if (std::ranges::all_of(group, [&](const Lookalike* each) { return word(each, at) == word(group.front(), at); }))
      continue;
    std::map<std::string, std::vector<Lookalike*>> parts;
    for (auto* each : group) parts[each->tag.emplace_back(abbreviate(word(each, at), 24))].push_back(each);
    for (const auto& part : parts) tell_apart(part.second, at + 1);
    return;
  }
  for (std::size_t at = 0; at < group.size(); ++at) group[at]->tag.push_back(text_of("#{}", at + 1));
}

}  // namespace

KernelLabels::KernelLabels(const Strings& all_names, std::size_t limit) {
  std::map<std::string, std::vector<std::string_view>> names_by_label;
  for (const auto& name : all_names) {
    const auto [entry, is_new] = labels_.try_emplace(name);
    if (is_new) names_by_label[entry->second = short_kernel_name(name, limit)].push_back(entry->first);
  }
  for (const auto& [label, names] : names_by_label) {
    if (names.size() < 2) continue;
    std::vector<Lookalike> lookalikes;
    for (const auto name : names) {
      const auto plain = without_namespaces(replace_all(printable(name), "(anonymous namespace)::", ""));
      lookalikes.push_back(
          {&labels_[std::string(name)], split(plain, label.starts_with("Cijk_") ? "_" : " <>(){},:*&'")});
    }
    std::vector<Lookalike*> group;
    group.reserve(lookalikes.size());
    for (auto& each : lookalikes) group.push_back(&each);
    tell_apart(group, 0);
    for (const auto& each : lookalikes) *each.label += text_of(" [{}]", join(each.tag, " "));
  }
}

std::string short_kernel_name(std::string_view name, std::size_t limit) {
  auto text = printable(name);
  const auto fits = [&] { return character_count(text) <= limit; };
  if (fits()) return text;
  if (text.starts_with("void ")) text.erase(0, 5);
  text = without_parameters(replace_all(text, "(anonymous namespace)::", ""));
  if (!fits()) text = without_namespaces(text);
  if (fits()) return text;
  if (auto outlined = outline(text, limit)) return *outlined;
  // A template's name, and the tile size of a Tensile GEMM, come first. Other names often differ only at the end.
  const bool starts_with_gist = contains(text, '<') || text.starts_with("Cijk_");
  if (!starts_with_gist || limit < 5) return abbreviate(text, limit);
  std::size_t size = 0;
  for (std::size_t count = 3; count < limit; ++count) size += utf8_sequence_length(std::string_view(text).substr(size));
  return text.substr(0, size) + "...";
}

}  // namespace aorta
