#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/error.hpp"

namespace aorta {

// One search needed more backtracking than is allowed.
class RegexTooCostly : public Error {
 public:
  using Error::Error;
};

// A regular expression in Python's syntax. Copies share the compiled form, and any thread may search.
class Regex {
 public:
  static constexpr std::size_t max_pattern_bytes = 65536;

  struct Match {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::vector<std::optional<std::string_view>> groups;  // group 0 is the whole match
    std::string_view subject;                             // all that was searched
  };

  // For a text seen in pieces: matches start in [first_start, last_start].
  struct Window {
    std::size_t first_start;
    std::size_t last_start;
    bool text_continues;
  };

  // Throws Error, saying what is wrong and where.
  explicit Regex(std::string pattern);

  const std::string& pattern() const { return pattern_; }
  std::size_t group_count() const;
  std::vector<std::pair<std::string, std::size_t>> named_groups() const;

  std::optional<Match> search(std::string_view text, Window window) const;
  std::optional<Match> search(std::string_view text) const { return search(text, {0, text.size(), false}); }
  bool found_in(std::string_view text) const { return search(text).has_value(); }
  // The text, with what `replacement` gives in place of each match. The pattern must not match empty text.
  std::string replace(std::string_view text, const std::function<std::string(const Match&)>& replacement) const;

 private:
  struct Compiled;
  std::string pattern_;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace aorta
