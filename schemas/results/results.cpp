#include "schemas/results/results.hpp"

#include "support/fields.hpp"
#include "support/format.hpp"

namespace aorta {

void PlaceUse::fields(Fields& field) {
  field("host", host);
  field("device", device);
  field("trials", trials);
  field("rounds", rounds);
}

void ListedRecording::fields(Fields& field) {
  field("cell", cell);
  field("trial", trial);
}

bool Results::is_detail(std::string_view metric) const {
  const auto found = std::ranges::find(metrics, metric, &MetricInfo::name);
  return found != metrics.end() && found->is_detail();
}

std::vector<Conclusion> Results::chief_conclusions(std::size_t most) const {
  auto chief = decisive_first(conclusions);
  if (chief.size() <= most) return chief;
  const auto last = chief.begin() + static_cast<std::ptrdiff_t>(most) - 1;
  const auto of_best = std::ranges::find(last + 1, chief.end(), or_none(best).cell, &Conclusion::cell);
  if (of_best != chief.end()) *last = *of_best;
  chief.resize(most);
  return chief;
}

Strings Results::findings() const {
  Strings lines;
  if (!search.empty()) {
    const auto failed = std::ranges::count_if(search, [](const SearchStep& step) { return !step.value; });
    const auto broke =
        std::ranges::count_if(search, [](const SearchStep& step) { return step.value && !step.meets_requirements; });
    lines.push_back(text_of(
        "The search tried {}{}{}.{}", count_of(search.size(), "cell"), failed > 0 ? text_of("; {} failed", failed) : "",
        broke > 0 ? text_of("; {} broke a requirement", broke) : "",
        best ? " The best few and the baseline then ran afresh, and the figures are from those trials alone." : ""));
    const auto failing = std::ranges::find_if(
        cells, [](const CellResult& cell) { return cell.passed_count == 0 && !cell.evidence.empty(); });
    if (failing != cells.end()) {
      lines.push_back(text_of(
          "{} {} with {}: {}", failing->name,
          failing->name == baseline_cell ? "is the baseline (--baseline names another), and failed" : "failed first,",
          failing->evidence.front().id, abbreviate(failing->evidence.front().text, 160)));
    }
  }
  if (!bisection.text.empty()) lines.push_back(bisection.text);
  if (pareto) {
    lines.push_back(text_of("The Pareto front of {}{}: {}.", join(pareto->metrics, " and "),
                            search.empty() ? "" : ", as the finalists sample it", list_words(pareto->cells, 8)));
  }
  if (importance.text) lines.push_back(*importance.text);
  if (halt) lines.push_back(halt->text);
  return lines;
}

Strings Results::cautions_under(const Conclusion& conclusion) const {
  Strings texts;
  for (const auto& caution : cautions) {
    if (caution.cell == conclusion.cell) texts.push_back(caution.text);
  }
  return texts;
}

Strings Results::common_cautions() const {
  Strings texts;
  for (const auto& caution : cautions) {
    if (!caution.cell || std::ranges::find(conclusions, *caution.cell, &Conclusion::cell) == conclusions.end())
      texts.push_back(caution.text);
  }
  return texts;
}

Strings Results::warnings_beyond_cautions() const {
  auto others = warnings;
  std::erase_if(others,
                [&](const std::string& text) { return std::ranges::count(cautions, text, &Caution::text) > 0; });
  return others;
}

std::optional<std::string> Results::warmup_text() const {
  std::size_t least = SIZE_MAX;
  std::size_t most = 0;
  for (const auto& cell : cells) {
    const auto steps = cell.warmup_steps();
    if (!steps) continue;
    least = std::min(least, steps->first);
    most = std::max(most, steps->second);
  }
  if (most == 0) return std::nullopt;
  return text_of("Steady step time leaves out {}{} of each trial.", least < most ? text_of("{} to ", least) : "",
                 count_of(most, "warm-up step"));
}

// ROCm/aorta's keys in its order, then ours.
void Results::fields(Fields& field) {
  field.written("schema_version", 1);
  field.written("workload", "_subprocess");
  field("ticket", ticket);
  field.written("trial_isolation", "in_process");
  field.written("trial_isolation_requested", "auto");
  field("trials_per_cell", trials_per_cell);
  field.written("steps_per_trial", 1);
  field("run_timestamp", run_timestamp);
  field("baseline_cell", baseline_cell);
  field.written("confound",
                Value(Value::Object{{"threshold", confound_threshold}, {"baseline_cell_configured", baseline_cell}}));
  field("stop_after", stop_after);
  field("warnings", warnings);
  field("recipe_source", recipe_source);
  field.written("runtime_provenance", Value(Value::Object{{"package_version", aorta_version},
                                                          {"git_sha", nullptr},
                                                          {"git_dirty", nullptr},
                                                          {"source_tree_sha256", nullptr}}));
  field("cells", cells);

  field("kind", kind);
  field("threshold", threshold);
  field("metrics", metrics);
  field("headline_metric", headline_metric);
  field("host_env", host_env);
  field("environment_differences", environment_differences);
  field("places", places);
  field("recordings", recordings);
  field("conclusions", conclusions);
  field("gates", gates);
  field("attributions", attributions);
  field("comparisons", comparisons);
  field("overview", overview);
  field("best", best);
  field("cautions", cautions);
  field("axes", importance.axes);
  field("interactions", importance.interactions);
  field.if_any("axes_text", importance.text);
  field.if_any("stopped", halt);
  field.if_any("sequential", is_sequential);
  field.if_any("search", search);
  field.if_any("pareto", pareto);
  field.if_any("labels", labels);
  bisection.fields(field);
}

}  // namespace aorta
