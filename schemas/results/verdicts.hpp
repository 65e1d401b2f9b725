#pragma once

#include "schemas/results/terms.hpp"
#include "schemas/results/timeline.hpp"
#include "support/variables.hpp"

namespace aorta {

// What the results say of each cell against its baseline.

enum class Compared { metric, kernel };
constexpr auto names_of(Compared /*any*/) { return std::array{"metric", "kernel"}; }

struct ComparisonRow {
  std::string baseline;
  std::string candidate;
  Compared kind = Compared::metric;
  std::string name;
  std::optional<double> ratio;
  std::optional<double> low;
  std::optional<double> high;
  Verdict verdict = Verdict::inconclusive;
  double baseline_value = 0;
  double candidate_value = 0;
  std::size_t trials = 0;
  bool paired = false;
  bool significant = false;
  std::optional<std::size_t> more_trials;
  bool withheld = false;
  std::optional<Label> label;  // of metrics only; for the objective it is the cell's

  // "+6.1% (+4.9 to +7.3)"
  std::string change() const;
  const char* label_text() const { return label ? name_of(*label) : name_of(verdict); }
  void fields(Fields& field);
};

// One part of a change in time, with what lies behind it and what to do about it.
struct CauseEntry : CauseShare {
  Value detail;
  Value hint;

  void fields(Fields& field);
};

// What one cell shows against its baseline, in a sentence or two.
struct ConclusionEntry {
  std::string cell;
  std::optional<Verdict> verdict;  // none if the two cannot be compared
  std::optional<std::string> metric;
  std::optional<double> ratio;
  bool fails_more = false;
  bool withheld = false;  // the verdict is inconclusive because of a caution, whatever the figures
  std::string text;
  Strings cautions;                // of the cell, its baseline and the whole run
  std::vector<CauseEntry> causes;  // largest first
  std::optional<TimeChange> time;
  std::optional<double> unprofiled_ratio;  // of the steps
  Value findings = Value::Array();         // that appeared or grew, largest first
  Value facts;                             // all that the text says, as fields
  std::size_t priority = 0;                // from 1: reports show them in this order
  bool is_notable = true;                  // else a table's row says as much, and reports leave it out

  void fields(Fields& field);
};

// The cell to choose, by the objective.
struct BestEntry {
  std::string cell;
  Variables params;
  Strings tied_with;  // those that cannot be told from it, best first
  std::string text;
  std::string command;  // for a shell
  Value facts;

  void fields(Fields& field);
};

struct AxisShare {
  std::string name;
  double share = 0;  // of the objective's variation
  bool matters = false;

  void fields(Fields& field);
};

struct Interaction {
  Strings axes;
  double share = 0;

  void fields(Fields& field);
};

struct Importance {
  std::vector<AxisShare> axes;  // largest first, like the interactions
  std::vector<Interaction> interactions;
};

// The cells that no other beats on both of two objectives, the best by the first one first.
struct ParetoFront {
  Strings metrics;
  Strings cells;

  void fields(Fields& field);
};

// Why a sweep that steers itself has ended.
struct SteeringEndEntry {
  Stop reason = Stop::settled;
  std::string text;
  Value facts;

  void fields(Fields& field);
};

// One cell that a search tried. The value is too noisy, and too lucky if it is the best, to be a result.
struct SearchStep {
  std::string cell;
  std::optional<double> value;  // none if it failed
  bool meets_requirements = true;

  void fields(Fields& field);
};

// For putting the most decisive first: worse and better, each largest first; then no verdict, inconclusive and same.
std::pair<std::ptrdiff_t, double> decisiveness(std::optional<Verdict> verdict, std::optional<double> ratio);

enum class GateStatus { passed, warned, tripped };
constexpr auto names_of(GateStatus /*any*/) { return std::array{"passed", "warned", "tripped"}; }

// One gate applied to one cell.
struct GateEntry {
  std::string gate;
  std::string cell;
  GateStatus status = GateStatus::passed;
  std::string message;
  Value facts;

  void fields(Fields& field);
};

enum class ChangeKind { changed, appeared, vanished, replaced };
constexpr auto names_of(ChangeKind /*any*/) { return std::array{"changed", "appeared", "vanished", "replaced"}; }

struct CounterChange {
  std::string metric;
  std::string title;
  std::string unit;
  double before = 0;
  double after = 0;

  void fields(Fields& field);
};

struct AttributedKernel {
  std::string name;
  ChangeKind change = ChangeKind::changed;
  std::optional<std::string> replaces;
  double delta_ns = 0;
  std::optional<double> share;
  double from_calls_ns = 0;  // NaN, like the calls, if those are not known
  double from_time_per_call_ns = 0;
  double baseline_calls = 0;
  double candidate_calls = 0;
  double baseline_ns = 0;
  double candidate_ns = 0;
  std::vector<CounterChange> counters;  // that may explain it, largest first

  void fields(Fields& field);
};

// The change in a cell's GPU time, by kernel, largest first.
struct Attribution {
  std::string baseline;
  std::string candidate;
  double delta_ns = 0;
  double unlisted_delta_ns = 0;
  std::vector<AttributedKernel> kernels;

  void fields(Fields& field);
};

}  // namespace aorta
