#pragma once

#include <map>
#include <optional>
#include <span>

#include "core/measure/counters/definitions.hpp"
#include "core/measure/counters/join.hpp"

namespace aorta {

using DeviceValues = std::map<std::string, double>;
using SumsList = std::vector<const CounterSums*>;
using SumsView = std::span<const CounterSums* const>;

// A formula's value, or why it has none.
struct Evaluation {
  std::optional<double> value{};
  std::string reason{};
  bool is_uncounted = false;   // the reason is that a counter is missing
  std::string missing_spec{};  // the device value that was lacking, if that is the reason
  Strings assumed_zero{};
  double dispatches = 0;  // those that had all its counters
  std::vector<std::optional<double>> channels{};
};

// Evaluates formulas on counters that are first added up, which makes each ratio a ratio of sums.
class FormulaEvaluator {
 public:
  FormulaEvaluator(const Definitions& definitions, DeviceValues device, SumsView all, const NameTable& names);

  const DeviceValues& device() const { return device_; }
  // Over those of `sums` that have all that the formula needs.
  Evaluation evaluate(const Formula& formula, SumsView sums, std::size_t channel = 0) const;
  // For each channel of the L2 cache. The value is the mean over those that have one.
  Evaluation evaluate_channels(const Formula& formula, SumsView sums) const;
  // Those of `sums` that have it all.
  SumsList having(const Formula& formula, SumsView sums) const;

 private:
  const Definitions& definitions_;
  DeviceValues device_;
  std::unordered_map<std::string, aorta_name> counters_;  // in lower case
  std::size_t channels_ = 0;
};

}  // namespace aorta
