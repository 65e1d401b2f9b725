#pragma once

#include <cstdint>
#include <optional>

#include "support/enums.hpp"
#include "support/named.hpp"
#include "support/text.hpp"
#include "support/value.hpp"

namespace aorta {

class Fields;

// The words that results are told in. The stored trials use the same.

enum class TrialVerdict { pass, fail, error };
constexpr auto names_of(TrialVerdict /*any*/) { return std::array{"pass", "fail", "error"}; }

enum class Verdict { inconclusive, same, better, worse };
constexpr auto names_of(Verdict /*any*/) { return std::array{"inconclusive", "same", "better", "worse"}; }

constexpr bool is_decided(std::optional<Verdict> verdict) {
  return verdict == Verdict::better || verdict == Verdict::worse;
}

// The one word that every report shows for a cell, or for one of its comparisons. See core/judge/verdicts/ranking.hpp.
enum class Label {
  inconclusive,
  same,
  better,
  worse,
  changed,
  withheld,
  dropped,
  not_timed,
  unfit,
  differs,
  fails_more
};
constexpr auto names_of(Label /*any*/) {
  return std::array{"inconclusive", "same",      "better", "worse",   "changed",   "withheld",
                    "dropped",      "not timed", "unfit",  "differs", "fails more"};
}

// Why a sweep that steers itself ran no more of a cell.
enum class Stop { settled, dropped, cap, budget };
constexpr auto names_of(Stop /*any*/) { return std::array{"settled", "dropped", "cap", "budget"}; }

// How often figures may be looked at while trials are added.
enum class Looks { once, any_number };

enum class RunKind { sweep, analysis, comparison, history };
constexpr auto names_of(RunKind /*any*/) { return std::array{"sweep", "analysis", "comparison", "history"}; }

// Which way a figure is better.
enum class Direction { neither, lower, higher };
constexpr auto names_of(Direction /*any*/) { return std::array{"", "lower", "higher"}; }
// So that less is better.
constexpr double as_cost(double value, Direction better) { return better == Direction::higher ? -value : value; }

enum class MetricRole { counter, operator_time, other, printed, wall_time, step_time, gpu_time };
constexpr auto names_of(MetricRole /*any*/) {
  return std::array{"counter", "operator", "other", "printed", "wall_time", "step_time", "gpu_time"};
}

struct MetricInfo {
  std::string name;
  std::string unit;
  Direction better = Direction::neither;
  MetricRole role = MetricRole::other;

  // From counters or operators. There can be hundreds.
  bool is_detail() const { return role == MetricRole::counter || role == MetricRole::operator_time; }
  bool is_time() const {
    return role == MetricRole::wall_time || role == MetricRole::step_time || role == MetricRole::gpu_time;
  }
  // What users wait for, or asked to see.
  bool is_chief() const { return is_time() || role == MetricRole::printed; }
  void fields(Fields& field);
};

enum class CautionKind {
  incomplete,
  setup,
  failures,
  errors,
  slow_trials,
  cut_recording,
  partial_metric,
  two_collectors,
  detector,
  note,
  different_times,
  side_by_side,
  hardware,
  changed,
  unlike,
  drift,
  first_trial,
  same_effect,
  profiler,
  requirement,
  service,
  clock,
  less_work,
  carry_over,
  results,
};
constexpr auto names_of(CautionKind /*any*/) {
  return std::array{"incomplete",      "setup",          "failures",       "errors",     "slow_trials",
                    "cut_recording",   "partial_metric", "two_collectors", "detector",   "note",
                    "different_times", "side_by_side",   "hardware",       "changed",    "unlike",
                    "drift",           "first_trial",    "same_effect",    "profiler",   "requirement",
                    "service",         "clock",          "less_work",      "carry_over", "results"};
}

// Something known that weakens a verdict.
struct CautionEntry {
  CautionKind kind = CautionKind::note;
  std::string text;
  std::optional<std::string> cell;  // none if it is about the whole run
  Value facts;                      // all that the text says, as fields

  void fields(Fields& field);
};

// What made a detector fire.
struct Evidence {
  std::string id;
  std::string text;
  std::optional<std::string> source;
  std::optional<std::uint64_t> line;

  void fields(Fields& field);
};

// Where a trial ran.
struct Placement {
  std::string host;
  std::optional<std::string> device;
  std::optional<std::string> job;  // Slurm's id

  bool operator==(const Placement& other) const = default;
  bool is_same_hardware(const Placement& other) const { return host == other.host && device == other.device; }
  void fields(Fields& field);
};

struct StopAfter {
  std::int64_t events = 0;
  std::int64_t max_trials = 0;
  TrialVerdict event_verdict = TrialVerdict::fail;

  void fields(Fields& field);
};

struct RecipeSource {
  std::optional<std::string> path;
  std::optional<std::string> sha256;
  std::string resolved_sha256;

  void fields(Fields& field);
};

}  // namespace aorta
