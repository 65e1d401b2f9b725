#pragma once

#include "schemas/results/bisection.hpp"
#include "schemas/results/cell.hpp"
#include "schemas/results/verdicts.hpp"
#include "support/value.hpp"

namespace aorta {

// A host or device, with the trials that ran there.
struct PlaceUse {
  std::string host;
  std::optional<std::string> device;
  std::size_t trials = 0;
  std::string rounds;

  void fields(Fields& field);
};

// One that a reporter can replay.
struct ListedRecording {
  std::string cell;
  std::int64_t trial = 0;

  void fields(Fields& field);
};

// The document that every reporter gets, and matrix.schema.json describes. In memory it is an outline: its cells hold
// no kernels, steps or paths, and its comparisons are those of metrics.
struct Results {
  RunKind kind = RunKind::sweep;
  std::optional<std::string> ticket;
  std::int64_t trials_per_cell = 0;
  std::string run_timestamp;
  std::string baseline_cell;
  double confound_threshold = 0;
  std::optional<StopAfter> stop_after;
  Strings warnings;
  std::optional<RecipeSource> recipe_source;
  std::string aorta_version;  // that ran the trials
  LongList<CellResult> cells;
  double threshold = 0;
  std::vector<MetricInfo> metrics;
  std::optional<std::string> headline_metric;
  Value host_env;
  std::vector<EnvironmentDifference> environment_differences;
  std::vector<PlaceUse> places;
  std::vector<ListedRecording> recordings;
  std::vector<ConclusionEntry> conclusions;
  std::vector<GateEntry> gates;
  std::vector<Attribution> attributions;
  LongList<ComparisonRow> comparisons;
  std::optional<std::string> overview;
  std::optional<BestEntry> best;
  std::vector<CautionEntry> cautions;
  Importance importance;
  std::optional<SteeringEndEntry> steering_end;
  bool is_sequential = false;  // its intervals hold however often one looks
  std::vector<SearchStep> search;
  std::optional<ParetoFront> pareto;
  BisectionResult bisection;
  Value bisection_facts;  // null unless the run is a bisection
  NamedList<std::string> labels;
  // What follows the best cell's sentence: how the search or bisection went, the Pareto front, the axes that matter,
  // and why the sweep ended.
  Strings summary_lines;
  std::optional<std::string> axes_text;
  std::optional<std::string> warmup_text;  // how many steps the steady step time leaves out
  std::vector<CautionEntry> notices;       // the warnings that weaken no verdict
  Value explanation;                       // of a run with one cell, as `aorta explain` gives it; else null
  Value history;                           // of that kind of document only; see history.schema.json

  bool is_bisection() const { return !bisection_facts.is_null(); }
  // These only follow the ranks and priorities that the document gives.
  std::vector<const CellResult*> ranked_cells() const;
  std::vector<const ConclusionEntry*> notable_conclusions(std::size_t most) const;
  // A page shows each caution once: under the conclusion of its cell if that is shown, or else below all of them.
  Strings cautions_under(const ConclusionEntry& conclusion) const;
  std::vector<const CautionEntry*> cautions_beside(const std::vector<const ConclusionEntry*>& shown) const;
  Strings notice_texts() const;
  bool is_detail(std::string_view metric) const;
  void fields(Fields& field);
};

}  // namespace aorta
