#pragma once

#include "core/model/facts/conclusions.hpp"

namespace aorta {

// What `aorta explain --try` made of each switch.

enum class SwitchVerdict : std::uint8_t {
  better,
  same,
  worse,
  inconclusive,
  no_effect,
  fails,
  out_of_memory,
  differs,
  unchecked
};
constexpr auto names_of(SwitchVerdict /*any*/) {
  return std::array{"better", "same",          "worse",   "inconclusive", "no_effect",
                    "fails",  "out_of_memory", "differs", "unchecked"};
}

// One switch, on top of all that were kept before it.
struct TriedSwitch {
  std::string name;
  SwitchVerdict verdict = SwitchVerdict::inconclusive;
  std::optional<double> predicted_ratio{};  // of the step with it to that without
  std::optional<double> ratio{};
  std::optional<Where> where{};  // of the finding that it answers
  std::optional<ResultDifference> difference{};
  std::string failure{};  // the program's own words
  double more_gpu_memory_bytes = 0;
  double more_start_up_s = 0;

  bool is_kept() const { return verdict == SwitchVerdict::better; }
  void fields(Fields& field) {
    field("switch", name);
    field("predicted_ratio", predicted_ratio);
    field("ratio", ratio);
    field("verdict", verdict);
    field.written("kept", is_kept());
    field("where", where);
    field("difference", difference);
    field.if_any("failure", failure);
    field("more_gpu_memory_bytes", more_gpu_memory_bytes);
    field("more_start_up_s", more_start_up_s);
  }
};

struct SwitchReview {
  std::vector<TriedSwitch> tried{};
  std::size_t leader = 0;  // the place of the cell that has all the kept ones
  // Of the leader against the original, from fresh trials.
  std::optional<Estimate> outcome{};
};

}  // namespace aorta
