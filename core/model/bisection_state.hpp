#pragma once

#include "core/model/facts/figures.hpp"
#include "schemas/results/bisection.hpp"

namespace aorta {

enum class SymptomKind { failure, metric, kernel };
constexpr auto names_of(SymptomKind /*any*/) { return std::array{"failure", "metric", "kernel"}; }

// What tells the two ends of a bisection apart.
struct Symptom {
  SymptomKind kind = SymptomKind::failure;
  std::string name;             // of the metric, or a gate's pattern of kernels
  bool is_cure = false;         // it is the first end that has it
  std::optional<double> limit;  // of a gate, which lies between the two ends

  bool operator==(const Symptom&) const = default;
  void fields(Fields& field);
};

// What one symptom showed between two cells.
enum class Sighting : std::uint8_t {
  failures,   // some trials failed
  no_figure,  // at one end, or at both
  unclear,    // or too small to count
  better,
  different,
};
constexpr auto names_of(Sighting /*any*/) {
  return std::array{"failures", "no_figure", "unclear", "better", "different"};
}

struct Observation {
  Sighting seen = Sighting::failures;
  std::optional<Incidence> good_failed{};  // these two with `failures`
  std::optional<Incidence> bad_failed{};
  MetricChange change{};
  bool is_of_kernels = false;  // the metric's name is then a pattern of kernels
  bool good_has_figure = true;
  bool bad_has_figure = true;

  AORTA_FIELDS(seen, good_failed, bad_failed, change, is_of_kernels, good_has_figure, bad_has_figure)
};
// Empty if only failures were watched, and there were none.
using Observations = std::vector<Observation>;

// A commit or a variable that has not been cleared.
struct Culprit {
  std::string name;                   // a commit's short hash
  std::optional<std::string> detail;  // a commit's subject, or a variable's value; none if it is unset
  bool is_merge = false;

  AORTA_FIELDS(name, detail, is_merge)
};

// Where a bisection stands. It has not ended in the first three.
enum class BisectionStage : std::uint8_t {
  checking_ends,
  narrowing,
  confirming,
  cannot_run,  // a cell that it needs
  ends_always_fail,
  ends_not_comparable,
  ends_not_told_apart,
  bad_end_is_better,
  ends_equal,
  out_of_budget,
  confirmed,  // by fresh trials of the pair that it found
  not_confirmed,
  refuted,
};
constexpr auto names_of(BisectionStage /*any*/) {
  return std::array{"checking_ends",    "narrowing",           "confirming",          "cannot_run",
                    "ends_always_fail", "ends_not_comparable", "ends_not_told_apart", "bad_end_is_better",
                    "ends_equal",       "out_of_budget",       "confirmed",           "not_confirmed",
                    "refuted"};
}

// How the culprit's effect compares with the difference between the ends.
enum class ShareOfChange : std::uint8_t { all, part, more };
constexpr auto names_of(ShareOfChange /*any*/) { return std::array{"all", "part", "more"}; }

// What a bisection has to say, as facts. core/report/words/bisection.cpp turns them into sentences.
struct BisectionOutcome {
  BisectionStage stage = BisectionStage::checking_ends;
  Observations between_ends{};
  std::int64_t rounds = 0;  // of the question that is open
  bool is_out_of_time = false;
  std::size_t suspects_left = 0;
  std::string subject{};                  // the cell that is being tried, was found, or cannot be run
  std::optional<std::string> unusable{};  // why it cannot; empty if nothing says why
  // Once the suspects have been narrowed down as far as they can be:
  std::vector<Culprit> found{};
  std::size_t suspects_at_first = 0;
  Observations on_fresh_trials{};
  bool fresh_trials_differ = false;
  ShareOfChange share = ShareOfChange::all;

  AORTA_FIELDS(stage, between_ends, rounds, is_out_of_time, suspects_left, subject, unusable, found, suspects_at_first,
               on_fresh_trials, fresh_trials_differ, share)
};

// How far a bisection has come. It is stored after every decision, so that the bisection can be resumed.
struct BisectionState {
  std::optional<Symptom> symptom;  // once the ends are known to differ
  std::int64_t step_from = 0;      // the first round of the question that is open
  std::string baseline;            // of the last comparison
  std::optional<BisectionOutcome> outcome;
  // Its text is empty, unless the run is from aorta 1.1, which stored the sentences in place of the outcome.
  BisectionResult result;

  void fields(Fields& field);
};

}  // namespace aorta
