#include "schemas/gpu/kernel_names.hpp"

#include <array>
#include <map>

#include "schemas/gpu/kernel_labels.hpp"
#include "support/format.hpp"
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

// Where the function's own name starts and ends. Before it may stand a return type, such as enable_if<...>::type, and
// after it template arguments and parameters. The signature may be cut short.
std::pair<std::size_t, std::size_t> place_of_own_name(std::string_view signature) {
  std::size_t start = signature.starts_with("void ") ? signature.find(' ') + 1 : 0;
  auto end = std::string_view::npos;
  int brackets = 0;
  int parentheses = 0;
  for (auto at = start; at < signature.size(); ++at) {
    const char c = signature[at];
    const bool is_outside = brackets == 0 && parentheses == 0;
    if (is_outside && (c == '<' || c == '(')) end = std::min(end, at);
    if (is_outside && c == '(' && !signature.substr(start).starts_with("decltype")) break;
    const auto rest = signature.substr(at + 1);
    const bool follows_a_type = end < at || signature.substr(0, at).ends_with("::type");
    if (is_outside && c == ' ' && follows_a_type && !rest.empty() && is_word_character(rest.front())) {
      start = at + 1;
      end = std::string_view::npos;
    }
    parentheses += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    // As in enable_if<(1)<(2), void>.
    const bool compares = at > 0 && signature[at - 1] == ')' && (rest.starts_with('(') || rest.starts_with("=("));
    if (parentheses == 0 && !compares) brackets += static_cast<int>(c == '<') - static_cast<int>(c == '>');
  }
  return {start, std::min(end, signature.size())};
}

std::string without_anonymous_namespaces(std::string_view name) {
  return replace_all(replace_all(name, "(anonymous namespace)::", ""), "<unnamed>::", "");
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

// The words of a name. A number says little alone, so it comes with its place: "Vector<4>", or "arg2=4".
Strings words_of(std::string_view name) {
  struct Template {
    std::string name;
    std::size_t argument = 1;
  };
  std::vector<Template> open;
  Strings words;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '<') open.push_back({open.empty() || words.empty() ? "" : words.back()});
    if (name[at] == '>' && !open.empty()) open.pop_back();
    if (name[at] == ',' && !open.empty()) ++open.back().argument;
    const auto word = name.substr(at, name.find_first_of(" <>(){},:*&'", at) - at);
    if (word.empty()) continue;
    at += word.size() - 1;
    if (word[0] == '#') continue;
    if (!is_digit(word[0]) || open.empty()) {
      words.emplace_back(word);
    } else if (const auto& [owner, argument] = open.back(); argument == 1 && !owner.empty()) {
      words.push_back(text_of("{}<{}>", owner, word));
    } else {
      words.push_back(text_of("arg{}={}", argument, word));
    }
  }
  return words;
}

Strings lambdas_of(std::string_view name) {
  Strings lambdas;
  for (auto at = name.find(")#"); at != std::string_view::npos; at = name.find(")#", at + 1))
    lambdas.push_back(text_of("lambda {}", name.substr(at + 2, name.find('}', at) - at - 2)));
  return lambdas;
}

// Where to look for a difference, the most telling first: words, the compiler's numbers for lambdas, and any character.
using Aspects = std::array<Strings, 3>;

Aspects aspects_of(std::string_view name) {
  const auto whole = printable(name);
  const auto plain = without_namespaces(replace_all(whole, "(anonymous namespace)::", ""));
  return {contains(plain, '<') ? words_of(plain) : split(plain, "_ (),"), lambdas_of(plain), Strings{whole}};
}

// A long word is cut to what stands around its byte `at`.
std::string excerpt(std::string_view word, std::size_t at) {
  constexpr std::size_t longest = 24;
  if (word.size() <= longest) return std::string(word);
  const auto is_inside_character = [&](std::size_t byte) { return byte < word.size() && (word[byte] & 0xC0) == 0x80; };
  auto from = at < longest / 2 ? 0 : at - longest / 4;
  auto to = from + longest * 3 / 4;
  while (is_inside_character(from)) --from;
  while (is_inside_character(to)) ++to;
  return text_of("{}{}{}", from > 0 ? ".." : "", word.substr(from, to - from), to < word.size() ? ".." : "");
}

struct Lookalike {
  std::string* label;
  Aspects aspects;
  Strings tag{};
};

// Tags each with its word at the first place where they differ, and so on among those that are still alike.
void tell_apart(const std::vector<Lookalike*>& group, std::size_t aspect, std::size_t from) {
  if (group.size() < 2 || aspect == std::tuple_size_v<Aspects>) return;
  const auto word = [&](const Lookalike* each, std::size_t at) {
    return at < each->aspects[aspect].size() ? std::string_view(each->aspects[aspect][at]) : "-";
  };
  std::size_t longest = 0;
  for (const auto* each : group) longest = std::max(longest, each->aspects[aspect].size());
  for (auto at = from; at < longest; ++at) {
    const auto first = word(group.front(), at);
    auto shared = SIZE_MAX;
    for (const auto* each : group) {
      if (const auto own = word(each, at); own != first)
        shared = std::min(shared, static_cast<std::size_t>(std::ranges::mismatch(first, own).in1 - first.begin()));
    }
    if (shared == SIZE_MAX) continue;
    std::map<std::string, std::vector<Lookalike*>> parts;
    for (auto* each : group) parts[each->tag.emplace_back(excerpt(word(each, at), shared))].push_back(each);
    for (const auto& part : parts) tell_apart(part.second, aspect, parts.size() > 1 ? at : at + 1);
    return;
  }
  tell_apart(group, aspect + 1, 0);
}

// The last words of a tag part a name from those most like it, and are mostly enough.
void add_tags(const std::vector<Lookalike>& lookalikes) {
  const auto ending = [](const Strings& tag) {
    return join(Strings(tag.end() - std::min<std::ptrdiff_t>(3, std::ssize(tag)), tag.end()), ", ");
  };
  std::map<std::string, int> uses;
  for (const auto& each : lookalikes) ++uses[ending(each.tag)];
  for (const auto& each : lookalikes) {
    if (each.tag.empty()) continue;
    *each.label += text_of(" [{}]", uses[ending(each.tag)] == 1 ? ending(each.tag) : join(each.tag, ", "));
  }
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
    for (const auto name : names) lookalikes.push_back({&labels_[std::string(name)], aspects_of(name)});
    std::vector<Lookalike*> group;
    group.reserve(lookalikes.size());
    for (auto& each : lookalikes) group.push_back(&each);
    tell_apart(group, 0, 0);
    add_tags(lookalikes);
  }
}

std::string own_kernel_name(std::string_view name) {
  const auto signature = without_anonymous_namespaces(name);
  const auto [start, end] = place_of_own_name(signature);
  return std::string(trim(signature.substr(start, end - start)));
}

std::string short_kernel_name(std::string_view name, std::size_t limit) {
  auto text = printable(name);
  const auto fits = [&] { return character_count(text) <= limit; };
  if (fits()) return text;
  text = without_anonymous_namespaces(text);
  text = without_parameters(text.substr(place_of_own_name(text).first));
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
