#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/model/metrics.hpp"

namespace aorta {

inline constexpr const char* env_file_detector = "meta:env_file_validation_failed";

// What the detectors made of one run of a command, and the figures that it printed.
struct Findings {
  Strings failures;  // detector ids, in tier order
  Strings errors;
  Strings warnings;
  Value capture = Value::Object();
  Value::Array evidence;  // {id, text, source, line} for each detector that fired
  std::array<double, 5> tier_ms{};
  std::optional<std::int64_t> peak_vram_mib;
  std::vector<double> step_times_ms;
  Metrics printed;
  Strings notes;

  std::string verdict() const { return !failures.empty() ? "fail" : (!errors.empty() ? "error" : "pass"); }

  void add_evidence(std::string_view id, std::string_view text, const Value& source = {}, const Value& line = {}) {
    evidence.emplace_back(Value::Object{{"id", id}, {"text", printable(text)}, {"source", source}, {"line", line}});
  }
};

}  // namespace aorta
