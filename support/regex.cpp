#include "support/regex.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "support/text.hpp"

namespace aorta {
namespace {

constexpr std::uint32_t max_backtracking_steps = 2'000'000;
constexpr std::uint32_t max_heap_kib = 32 * 1024;

// The spellings that mean something else to PCRE2.
std::string from_python_syntax(std::string_view pattern) {
  std::string out;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    out += pattern[at];
    if (pattern.substr(at, 2) == "\\U") {
      out += text_of("N{{U+{}}}", pattern.substr(at + 2, 8));
      at += 9;
    } else if (pattern[at] == '\\' && at + 1 < pattern.size()) {
      ++at;
      out += pattern[at] == 'Z' ? 'z' : pattern[at];
    } else if (pattern.substr(at, 2) == "{,") {
      const auto end = pattern.find_first_not_of("0123456789", at + 2);
      if (end != std::string_view::npos && end > at + 2 && pattern[end] == '}') out += '0';
    }
  }
  return out;
}

PCRE2_SPTR code_units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

}  // namespace

template <auto Free>
struct Pcre2Deleter {
  template <typename T>
  void operator()(T* pointer) const {
    Free(pointer);
  }
};

struct Regex::Compiled {
  std::unique_ptr<pcre2_code, Pcre2Deleter<pcre2_code_free>> code;

  template <typename T>
  T info(std::uint32_t what) const {
    T value{};
    pcre2_pattern_info(code.get(), what, &value);
    return value;
  }
};

Regex::Regex(std::string pattern) : pattern_(std::move(pattern)) {
  if (pattern_.size() > max_pattern_bytes) fail("a regular expression may have at most {} bytes", max_pattern_bytes);
  const auto source = from_python_syntax(pattern_);
  std::uint32_t options = PCRE2_ALT_BSUX | PCRE2_USE_OFFSET_LIMIT;
  // Matching bytes is faster, and differs only for patterns that name characters beyond ASCII.
  const bool ascii = std::ranges::all_of(source, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
  if (!ascii || has_text(lower(pattern_), "\\u")) options |= PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF;

  int error = 0;
  PCRE2_SIZE offset = 0;
  auto compiled = std::make_shared<Compiled>();
  compiled->code.reset(pcre2_compile(code_units(source), source.size(), options, &error, &offset, nullptr));
  if (!compiled->code) {
    std::array<PCRE2_UCHAR, 200> reason{};
    pcre2_get_error_message(error, reason.data(), reason.size());
    fail(
        "'{}' is not a valid regular expression: {} at position {}. Put a backslash before a character that is "
        "meant literally.",
        abbreviate(pattern_, 200), reinterpret_cast<const char*>(reason.data()), offset);
  }
  pcre2_jit_compile(compiled->code.get(), PCRE2_JIT_COMPLETE);
  compiled_ = std::move(compiled);
}

std::size_t Regex::group_count() const { return compiled_->info<std::uint32_t>(PCRE2_INFO_CAPTURECOUNT); }

std::vector<std::pair<std::string, std::size_t>> Regex::named_groups() const {
  std::vector<std::pair<std::string, std::size_t>> groups;
  const auto* entry = compiled_->info<PCRE2_SPTR>(PCRE2_INFO_NAMETABLE);
  for (auto left = compiled_->info<std::uint32_t>(PCRE2_INFO_NAMECOUNT); left > 0; --left) {
    groups.emplace_back(reinterpret_cast<const char*>(entry + 2), entry[0] * 256U + entry[1]);
    entry += compiled_->info<std::uint32_t>(PCRE2_INFO_NAMEENTRYSIZE);
  }
  std::ranges::sort(groups, {}, &std::pair<std::string, std::size_t>::second);
  return groups;
}

std::optional<Regex::Match> Regex::search(std::string_view text, Window window) const {
  const auto* code = compiled_->code.get();
  const std::unique_ptr<pcre2_match_data, Pcre2Deleter<pcre2_match_data_free>> data(
      pcre2_match_data_create_from_pattern(code, nullptr));
  const std::unique_ptr<pcre2_match_context, Pcre2Deleter<pcre2_match_context_free>> context(
      pcre2_match_context_create(nullptr));
  if (!data || !context) throw std::bad_alloc();
  pcre2_set_match_limit(context.get(), max_backtracking_steps);
  pcre2_set_heap_limit(context.get(), max_heap_kib);
  pcre2_set_offset_limit(context.get(), window.last_start);

  const auto run = [&](std::uint32_t options) {
    options |= window.text_continues ? PCRE2_NOTEOL : 0;
    return pcre2_match(code, code_units(text), text.size(), window.first_start, options, data.get(), context.get());
  };
  int result = run(0);
  if (result == PCRE2_ERROR_JIT_STACKLIMIT) result = run(PCRE2_NO_JIT);
  if (result == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (result < 0) {
    throw RegexTooCostly(
        text_of("the regular expression '{}' needs too much backtracking; avoid nested repeats "
                "such as (a+)+",
                abbreviate(pattern_, 200)));
  }

  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data.get());
  Match match{bounds[0], std::max(bounds[0], bounds[1]), {}, text};
  match.groups.resize(group_count() + 1);
  for (std::size_t group = 0; group < static_cast<std::size_t>(result); ++group) {
    const auto begin = bounds[2 * group];
    if (begin != PCRE2_UNSET) match.groups[group] = text.substr(begin, bounds[2 * group + 1] - begin);
  }
  return match;
}

std::string Regex::replace(std::string_view text, const std::function<std::string(const Match&)>& replacement) const {
  std::string out;
  std::size_t done = 0;
  while (const auto match = done < text.size() ? search(text, {done, text.size(), false}) : std::nullopt) {
    out.append(text.substr(done, match->begin - done)).append(replacement(*match));
    done = match->end;
  }
  return out.append(text.substr(done));
}

}  // namespace aorta
