#include "core/measure/empty_filter.hpp"

#include <utility>

#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

// Fewest edits that turn `word` into some part of `text`.
std::size_t distance_to_part(std::string_view word, std::string_view text) {
  std::vector<std::size_t> column(word.size() + 1);
  for (std::size_t at = 0; at < column.size(); ++at) column[at] = at;
  std::size_t best = word.size();
  for (const char c : text) {
    std::size_t diagonal = 0;
    for (std::size_t at = 1; at < column.size(); ++at) {
      diagonal = std::exchange(column[at],
                               std::min({column[at] + 1, column[at - 1] + 1, diagonal + (c == word[at - 1] ? 0 : 1)}));
    }
    best = std::min(best, column.back());
  }
  return best;
}

std::string escaped_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (contains(std::string_view("\\^$.|?*+()[]{}"), c)) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace

std::string explain_empty_filter(const Filter& filter, const std::set<aorta_name>& kernels_seen,
                                 const std::set<std::int32_t>& devices_seen, const NameTable& names) {
  if (std::ranges::none_of(devices_seen, [&](std::int32_t device) { return filter.keeps_device(device); })) {
    Strings devices;
    for (const auto device : devices_seen)
      devices.push_back(device == AORTA_NO_DEVICE ? "unknown" : std::to_string(device));
    return text_of("the device filter matches nothing. The profiler numbers the devices that ran kernels: {}",
                   join(devices, ", "));
  }
  if (std::ranges::any_of(kernels_seen, [&](aorta_name name) { return filter.keeps_name(names.text(name)); })) {
    return "the filter matches nothing: no chosen kernel was launched often enough, on the chosen devices, for the "
           "dispatch or skip_first filter";
  }
  for (const auto* patterns : {&filter.kernel, &filter.required_kernel}) {
    for (const auto& regex : *patterns) {
      const auto is_pasted = [&](aorta_name name) {
        return has_text(names.text(name), regex.pattern()) && !regex.found_in(names.text(name));
      };
      if (std::ranges::none_of(kernels_seen, is_pasted)) continue;
      return text_of(
          "the kernel filter matches nothing, because it is a regular expression. To match that text as it is, use "
          "'{}'",
          escaped_pattern(regex.pattern()));
    }
  }
  Strings words;
  for (const auto* patterns : {&filter.kernel, &filter.required_kernel}) {
    for (const auto& regex : *patterns) {
      for (const auto& word : split(lower(regex.pattern()), "|()^$*+?.\\")) words.push_back(word.substr(0, 64));
    }
  }
  std::vector<std::tuple<std::size_t, std::size_t, std::string>> ranked;
  for (const auto name : kernels_seen) {
    const auto text = lower(names.text(name).substr(0, 1000));
    std::size_t distance = 64;
    for (const auto& word : words) distance = std::min(distance, word.size() > 2 ? distance_to_part(word, text) : 64);
    ranked.emplace_back(distance, text.size(), names.text(name));
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min<std::size_t>(ranked.size(), 3));
  Strings nearest;
  for (const auto& entry : ranked) nearest.push_back(short_kernel_name(std::get<2>(entry), 70));
  return text_of("the kernel filter matches nothing among {}. Patterns are case-sensitive. The nearest names: {}",
                 count_of(kernels_seen.size(), "kernel"), join(nearest, "; "));
}

}  // namespace aorta
