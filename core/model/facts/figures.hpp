#pragma once

#include "core/model/facts/fields.hpp"
#include "core/model/outputs.hpp"
#include "core/model/step_definition.hpp"
#include "schemas/results/cell.hpp"

// The figures and counts that all other facts are built from.
namespace aorta {

// How a candidate's figure compares with its baseline's, and how sure that is.
struct Estimate {
  double baseline = 0;  // trimmed means
  double candidate = 0;
  std::optional<double> ratio;  // none if the baseline is 0
  // The 95% interval, before any correction. None with one trial a side.
  std::optional<double> low;
  std::optional<double> high;
  double p = 1;  // that the ratio is 1
  bool rose = false;
  bool paired = false;
  std::size_t trials = 0;     // pairs, or the smaller side
  double relative_error = 0;  // standard error of the log ratio

  bool is_within(double threshold) const { return low && high && *low >= 1 - threshold && *high <= 1 + threshold; }
  AORTA_FIELDS(baseline, candidate, ratio, low, high, p, rose, paired, trials)
};

// An estimate, together with what it is an estimate of.
struct MetricChange {
  MetricInfo metric;
  Estimate estimate;

  AORTA_FIELDS(metric, estimate)
};

// In how many of some trials a thing happened, such as a timeout.
struct Incidence {
  std::size_t events = 0;
  std::size_t trials = 0;

  double share() const { return trials > 0 ? static_cast<double>(events) / static_cast<double>(trials) : 0; }
  bool is_above(const Incidence& other) const { return events * other.trials > other.events * trials; }
  // How many more events it has than it would at the other's rate.
  double excess_over(const Incidence& other) const {
    return static_cast<double>(events) - other.share() * static_cast<double>(trials);
  }
  AORTA_FIELDS(events, trials)
};

// How often a cell failed, and how often its baseline did. Only trials that passed or failed are counted, because one
// that ended in an error says nothing about the bug.
struct FailureRate {
  Incidence own;
  Incidence baseline;
  std::optional<double> p;   // that the two rates are equal; none if neither side ever failed
  bool significant = false;  // after the correction for the number of cells

  bool is_higher() const { return p && own.is_above(baseline); }
  AORTA_FIELDS(own, baseline, p, significant)
};

// Why one side's figure may look better than it is.
enum class Bias : std::uint8_t { none, timeouts, cut_recording, slow_trials, less_work, not_finite, carry_over };
constexpr auto names_of(Bias /*any*/) {
  return std::array{"none", "timeouts", "cut_recording", "slow_trials", "less_work", "not_finite", "carry_over"};
}

// Why a comparison gets no verdict: a bias that could account for it, and the side that has the bias.
struct Withholding {
  Bias bias = Bias::none;
  bool of_baseline = false;

  AORTA_FIELDS(bias, of_baseline)
};

// What would settle an inconclusive verdict.
enum class TrialAdvice : std::uint8_t {
  none,         // the sweep has tried to settle it itself
  one_sweep,    // the two sides are separate runs
  more_trials,  // a server is kept for all trials, which rules out `auto`
  trials_auto,
};
constexpr auto names_of(TrialAdvice /*any*/) { return std::array{"none", "one_sweep", "more_trials", "trials_auto"}; }

// What trials leave behind that shows how much they did.
enum class SignOfWork : std::uint8_t { printed_steps, recorded_steps, kernels, metrics };
constexpr auto names_of(SignOfWork /*any*/) {
  return std::array{"printed_steps", "recorded_steps", "kernels", "metrics"};
}

// Trials of a cell that passed, but did less than those of another.
struct Shortfall {
  SignOfWork lacking = SignOfWork::printed_steps;
  std::string rival;  // the other cell
  Incidence short_trials;
  double own_count = 0;  // typical of the short trials
  double rival_count = 0;
  bool is_sure = false;  // that it is short more often than the rival

  AORTA_FIELDS(lacking, rival, short_trials, own_count, rival_count, is_sure)
};

// // How a result first parts from that of the baseline.

enum class Parting : std::uint8_t {
  number,
  words,
  shorter,  // it ends sooner
  longer,
  missing,
};
constexpr auto names_of(Parting /*any*/) { return std::array{"number", "words", "shorter", "longer", "missing"}; }

// Where one of a cell's results first differs from its baseline's by more than is allowed.
struct ResultDifference {
  std::string output;
  Parting parting = Parting::number;
  OutputUnit unit = OutputUnit::value;
  std::int64_t place = 0;
  bool is_or_later = false;  // the place stands for all that follow it too
  double value = 0;          // these three with a number
  double baseline_value = 0;
  double allowed = 0;
  std::optional<double> tolerance{};  // if the recipe gives one
  std::size_t baseline_trials = 0;

  AORTA_FIELDS(output, parting, unit, place, is_or_later, value, baseline_value, allowed, tolerance, baseline_trials)
};

// One condition of the recipe's `require`, with the figures of a cell that it was held against.
struct RequirementReading {
  std::string condition;
  NamedList<Centre> typical;
  std::optional<std::string> missing;  // a metric that it names and that the cell never gave
  // If the typical figures meet it and single trials do not: those trials, and the figures of the first.
  Incidence breaches;
  NamedList<double> first_breach;  // NaN where that trial gave none

  AORTA_FIELDS(condition, typical, missing, breaches, first_breach)
};
using RequirementReadings = std::vector<RequirementReading>;

}  // namespace aorta
