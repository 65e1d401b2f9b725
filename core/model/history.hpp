#pragma once

#include "schemas/results/stack.hpp"
#include "schemas/results/timeline.hpp"

// What many runs show over time, as `aorta history --format json` prints it.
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

struct LastingChange {
  std::size_t at = 0;      // the first run at the new level
  std::size_t before = 0;  // the last run at the old level
  std::string run;
  std::string cell;
  std::string name;
  ChangeOrigin kind = ChangeOrigin::objective;
  std::optional<double> ratio;
  Verdict verdict = Verdict::worse;
  std::string text;
  std::optional<std::string> drift_from;  // the run at `before`, if the change came little by little since then
  std::vector<CauseShare> causes;
  std::vector<EnvironmentDifference> differences;
  std::optional<std::string> bisect;  // for a shell

  void fields(Fields& field);
};

// One cell of the newest run, against the runs before it.
struct Standing {
  std::string cell;
  Verdict verdict = Verdict::inconclusive;
  std::optional<double> ratio;
  std::string text;

  void fields(Fields& field);
};

struct History {
  std::vector<DatedRun> runs;  // oldest first
  std::vector<Trend> trends;
  std::vector<LastingChange> changes;
  std::vector<Standing> newest;
  Strings warnings;

  bool has_regression() const { return std::ranges::count(newest, Verdict::worse, &Standing::verdict) > 0; }
  void fields(Fields& field);
};

}  // namespace aorta
