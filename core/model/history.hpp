#pragma once

#include "core/model/facts/causes.hpp"
#include "schemas/results/stack.hpp"

// What many runs show over time, as facts. core/report/words/history.cpp has the sentences.
namespace aorta {

struct DatedRun {
  std::string name;
  std::string path;
  std::string id;
  std::string time;
  std::optional<std::string> commit;
  NamedList<std::string> labels;
  std::string hardware;

  void fields(Fields& field);
};

// One figure of one cell.
struct Trend {
  std::string cell;
  std::string name;  // of the objective, or of a kernel
  bool is_kernel = false;
  std::string unit;
  std::vector<std::optional<double>> values;  // one for each run, like the levels
  std::vector<std::optional<double>> levels;
  std::optional<double> noise;  // from run to run, as a fraction

  void fields(Fields& field);
};

enum class ChangeOrigin { objective, kernel, hardware };
constexpr auto names_of(ChangeOrigin /*any*/) { return std::array{"objective", "kernel", "hardware"}; }

// Whether the commits between the two sides of a regression can be bisected.
enum class Bisectable : std::uint8_t {
  not_needed,  // it is no regression, or has not been looked into
  no_commit,
  same_commit,
  uncommitted_changes,  // they can, but the commits are not all that ran
  yes,
};
constexpr auto names_of(Bisectable /*any*/) {
  return std::array{"not_needed", "no_commit", "same_commit", "uncommitted_changes", "yes"};
}

// A figure moved to a new level, and stayed there.
struct LastingChange {
  std::size_t at = 0;      // the first run at the new level
  std::size_t before = 0;  // the last run at the old level
  std::string cell;
  MetricInfo metric;  // the objective, or a kernel's time
  ChangeOrigin kind = ChangeOrigin::objective;
  double old_level = 0;
  double new_level = 0;
  std::optional<double> ratio;
  Verdict verdict = Verdict::worse;
  bool is_drift = false;  // it came little by little since `before`

  // The rest comes from the two runs themselves; see explain_lasting_change.
  std::optional<Explanation> explanation{};
  std::optional<double> gpu_time_ratio{};  // with the chief kernel, if there is no explanation
  std::optional<ChiefKernel> chief_kernel{};
  std::vector<EnvironmentDifference> differences{};
  Bisectable bisectable = Bisectable::not_needed;
  Strings bisect_command{};

  AORTA_FIELDS(at, before, metric, old_level, new_level, gpu_time_ratio, chief_kernel, bisectable)
};

namespace standings {

struct AgainstUsualLevel {
  std::size_t runs_at_level = 0;
  std::optional<double> noise;  // from run to run, as a fraction
  AORTA_FACT("against_usual_level", runs_at_level, noise)
};

struct FailsMore {
  Incidence passed;
  Incidence passed_before;
  AORTA_FACT("fails_more", passed, passed_before)
};

struct NoFigure {
  bool had_one_before = false;
  AORTA_FACT("no_figure", had_one_before)
};

struct TooFewRuns {
  std::size_t earlier_runs = 0;  // on the same hardware
  std::size_t needed = 0;
  AORTA_FACT("too_few_runs", earlier_runs, needed)
};

// It looks better because it printed far fewer steps.
struct LessWork {
  double steps = 0;
  double steps_before = 0;
  AORTA_FACT("less_work", steps, steps_before)
};

// No single run stood out, but the newest makes a regression plain.
struct LastingRegression {
  std::size_t change = 0;  // its place among the changes
  AORTA_FACT("lasting_regression", change)
};

using Reason = std::variant<AgainstUsualLevel, FailsMore, NoFigure, TooFewRuns, LessWork, LastingRegression>;

}  // namespace standings

// One cell of the newest run, against the runs before it.
struct Standing {
  std::string cell;
  standings::Reason reason;
  Verdict verdict = Verdict::inconclusive;
  std::optional<double> ratio{};
};

struct History {
  std::vector<DatedRun> runs;  // oldest first
  std::vector<Trend> trends;
  std::vector<LastingChange> changes;
  std::vector<Standing> newest;
  MetricInfo objective;

  bool has_regression() const { return std::ranges::count(newest, Verdict::worse, &Standing::verdict) > 0; }
};

}  // namespace aorta
