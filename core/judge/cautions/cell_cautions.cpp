#include "core/judge/cautions/cell_cautions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/judge/statistics/slow_trials.hpp"
#include "core/judge/stopping/settling.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/shortfall.hpp"
#include "core/measure/benchmark_files.hpp"
#include "support/json.hpp"

namespace aorta {

namespace {

// Looks through the trials of one cell for what weakens its figures. The facts do not name the cell, so that those
// which all cells share can be told apart from the rest.
class CellCautions {
 public:
  CellCautions(const Run& run, const StoredCell& cell, std::optional<std::uint32_t> objective)
      : run_(run), cell_(cell), passed_(cell.count(TrialVerdict::pass)) {
    if (cell.error) add(cautions::SetupFailed{*cell.error});
    check_unclean_trials();
    check_recordings();
    for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
      if (metric == objective || is_gated(run, metric)) check_metric(metric);
    }
    check_neighbours();
    check_detectors();
    add_notes();
  }

  std::vector<cautions::Fact> take() { return std::move(found_); }

 private:
  void add(cautions::Fact fact) { found_.push_back(std::move(fact)); }
  Incidence among_all(std::size_t count) const { return {count, cell_.trials.size()}; }
  cautions::AmongPassed among_passed(std::size_t count) const {
    return {{count, passed_}, passed_ == cell_.trials.size()};
  }

  template <typename Test>
  std::size_t count_passing(const Test& test) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        cell_.trials, [&](const StoredTrial& trial) { return trial.is_sample() && test(trial); }));
  }

  Strings first_detectors(TrialVerdict verdict) const {
    Strings detectors;
    for (const auto& trial : cell_.trials) {
      const auto& ids = verdict == TrialVerdict::fail ? trial.failures : trial.errors;
      if (trial.verdict == verdict && (verdict == TrialVerdict::fail || !trial.timed_out))
        append_unique(detectors, ids.empty() ? "" : ids.front());
    }
    return detectors;
  }

  void check_unclean_trials() {
    if (const auto failed = cell_.count(TrialVerdict::fail); failed > 0)
      add(cautions::TrialsFailed{among_all(failed), first_detectors(TrialVerdict::fail), passed_ > 0});
    const auto timeouts = cell_.timeouts();
    if (timeouts > 0) add(cautions::TrialsTimedOut{among_all(timeouts), passed_ > 0});
    if (const auto others = cell_.count(TrialVerdict::error) - timeouts; others > 0)
      add(cautions::TrialsErred{among_all(others), first_detectors(TrialVerdict::error), passed_ > 0});
  }

  void check_recordings() {
    if (const auto cut = count_passing([](const StoredTrial& trial) { return trial.lost_records; }); cut > 0)
      add(cautions::CutRecording{among_passed(cut), cell_.lacks_records()});
    if (const auto& collectors = cell_.kernel_collectors; collectors.size() > 1)
      add(cautions::TwoCollectors{collectors.front(), {collectors.begin() + 1, collectors.end()}});
  }

  void check_overhead(std::uint32_t id, const Samples& bare) {
    Samples profiled;
    Samples recorded;
    for (const auto& trial : cell_.trials) {
      const auto* steps = trial.timeline && trial.timeline->steps ? &*trial.timeline->steps : nullptr;
      if (steps != nullptr && steps->source == StepOrigin::markers && run_.metrics[id].role == MetricRole::step_time)
        recorded.push_back({trial.index, steps->parts.total() / 1e6});
      for (const auto& [metric, value] : or_none(trial.profiled_metrics)) {
        if (metric == id && trial.is_sample()) profiled.push_back({trial.index, value});
      }
    }
    if (profiled.empty()) return;
    // Where only a window is recorded, its slow steps can pass for the warm-up of those that are printed.
    const double slowest =
        std::max(estimate_centre(profiled).value, recorded.empty() ? -HUGE_VAL : estimate_centre(recorded).value);
    const double ratio = slowest / estimate_centre(bare).value;
    if (std::abs(ratio - 1) > thresholds::profiler_distortion) add(cautions::ProfilerDistorts{run_.metrics[id], ratio});
  }

  void check_metric(std::uint32_t id) {
    const auto& metric = run_.metrics[id];
    const auto samples = metric_samples(cell_, id);
    if (samples.empty()) return;
    const auto able = count_passing([&](const StoredTrial& trial) { return could_give(run_, trial, metric); });
    check_overhead(id, samples);
    if (samples.size() < able) add(cautions::PartialMetric{metric.name, among_passed(samples.size())});
    if (metric.better == Direction::neither) return;
    const bool may_hide = samples.size() >= thresholds::least_trials_to_settle && run_.looks() == Looks::any_number;
    if (!may_hide && trim_count(samples.size()) == 0) return;
    const auto tail = find_far_slower_trials(samples, metric.better);
    const double harm = tail.harm_against({.mean_cost = tail.cost_of_rest});
    if (harm <= run_.recipe.judging.threshold) return;
    add(cautions::SlowTrials{metric, tail.slow, tail.worst,
                             metric.better == Direction::higher ? 1 / (1 + harm) : 1 + harm});
  }

  void check_neighbours() {
    cautions::SideBySide found;
    for (const auto& trial : cell_.trials) {
      if (!trial.is_sample() || trial.lanes < 2) continue;
      found.trials_at_once = std::max<std::size_t>(found.trials_at_once, trial.lanes);
      found.shared_a_device |= !trial.place || !cell_.places[*trial.place].device;
    }
    if (found.trials_at_once > 0) add(found);
  }

  void check_detectors() {
    NamedList<std::size_t> fired;
    for (const auto& trial : cell_.trials) {
      for (const auto& id : trial.is_sample() ? trial.warnings : Strings()) ++entry_named(fired, id);
    }
    for (const auto& [id, count] : fired) add(cautions::DetectorWarned{id, among_passed(count)});
  }

  // Notes are messages that collectors and trials stored. Those that differ only in their numbers, such as a line or a
  // process id, are told by one example.
  void add_notes() {
    constexpr std::size_t most_notes = 5;
    NamedList<CellNote> alike;
    for (const auto& note : cell_.doubts) {
      auto shape = note.text;
      std::erase_if(shape, is_digit);
      auto& entry = entry_named(alike, shape);
      entry = {entry.trials > 0 ? entry.text : note.text, std::min(passed_, entry.trials + note.trials)};
    }
    for (const auto& [shape, note] : first_of(alike, most_notes))
      add(cautions::TrialNote{note.text,
                              note.trials < passed_ ? std::optional(among_passed(note.trials)) : std::nullopt});
    if (alike.size() > most_notes) add(cautions::FurtherNotes{alike.size() - most_notes});
  }

  const Run& run_;
  const StoredCell& cell_;
  std::size_t passed_;
  std::vector<cautions::Fact> found_;
};

// Nothing if most of their trials ran in the same rounds.
std::optional<cautions::Apart> find_time_apart(const Run& run, const StoredCell& cell, const StoredCell& base) {
  std::map<std::int64_t, std::size_t> sittings;
  for (const auto& trial : base.trials) sittings[trial.index] = trial.sitting;
  std::size_t together = 0;
  std::size_t in_rounds = 0;
  for (const auto& trial : cell.trials) {
    if (trial.sitting == 0) return std::nullopt;  // raw files do not say when they were made
    if (sittings[trial.index] != trial.sitting) continue;
    ++together;
    in_rounds += trial.pairing != 0 ? 1 : 0;
  }
  const auto is_most = [&](std::size_t count) {
    return 3 * count >= 2 * std::min(cell.trials.size(), base.trials.size());
  };
  if (is_most(in_rounds)) return std::nullopt;
  if (is_most(together)) return cautions::Apart::sequential_order;
  return run.kind == RunKind::sweep ? cautions::Apart::separate_sittings : cautions::Apart::separate_runs;
}

std::optional<cautions::Fact> find_less_work(const Run& run, const Judgement& judgement, std::size_t cell) {
  if (const auto& shortfall = judgement.cells[cell].eligibility.shortfall) return cautions::LessWork{*shortfall, true};
  const auto baseline = run.cells[cell].baseline;
  if (!baseline || !judgement.objective) return std::nullopt;
  const auto shortfall =
      find_shortfall(run, run.cells[cell], run.cells[*baseline], *judgement.objective, Strictness::any);
  if (!shortfall) return std::nullopt;
  return cautions::LessWork{*shortfall, false};
}

// A cell that breaks a requirement outright needs no caution, since its conclusion says so.
std::optional<cautions::Fact> find_close_requirement(const Run& run, const Judgement& judgement, std::size_t cell) {
  const auto& [broken, doubtful] = judgement.cells[cell].requirements;
  const auto is_only_at_times = [](const RequirementReading& each) { return each.breaches.events > 0; };
  if (!broken.empty() && std::ranges::all_of(broken, is_only_at_times))
    return cautions::RequirementBrokenAtTimes{broken};
  const bool is_the_answer = run.cells.size() == 1 || or_none(judgement.best).cell == run.cells[cell].cell.name;
  if (doubtful.empty() || !is_the_answer) return std::nullopt;
  return cautions::RequirementWithinNoise{doubtful, advice_on_trials(run)};
}

// Adds the cautions of cells to a judgement, and those that hold for every cell only once.
class CautionList {
 public:
  explicit CautionList(std::vector<Caution>& all) : all_(all) {}

  void add_for_cell(cautions::Fact fact, const StoredCell& cell) {
    all_.push_back({std::move(fact), Caution::Scope::one_cell, cell.cell.name});
  }
  void add_for_every_cell(cautions::Fact fact) {
    if (shared_.insert(to_json(fact)).second) all_.push_back({std::move(fact), Caution::Scope::every_cell});
  }

 private:
  std::vector<Caution>& all_;
  std::set<std::string> shared_;
};

std::optional<cautions::Fact> find_unlike_steps(const Run& run, const StoredCell& cell) {
  const auto own = cell.step_definition();
  const auto base = cell.baseline ? run.cells[*cell.baseline].step_definition() : std::nullopt;
  if (!own || !base) return std::nullopt;
  const bool is_of_another_kind = own->kind != base->kind || (own->kind == StepKind::log && own->name != base->name);
  const auto differ = [](double one, double other) {
    return std::abs(one - other) > thresholds::unlike_item_size * other;
  };
  const bool has_other_items = own->values > 0 && base->values > 0 && differ(own->values, base->values) &&
                               differ(own->values / own->items, base->values / base->items);
  if (!is_of_another_kind && !has_other_items) return std::nullopt;
  return cautions::UnlikeSteps{*own, *base};
}

std::optional<cautions::Fact> find_missing_benchmarks(const Run& run, const StoredCell& cell) {
  Strings missing;
  for (std::uint32_t id = 0; id < run.metrics.size() && cell.count(TrialVerdict::pass) > 0; ++id) {
    const auto& name = run.metrics[id].name;
    const auto has_it = [&](const StoredTrial& trial) { return trial.metric(id).has_value(); };
    if (name.starts_with(benchmark_prefix) && std::ranges::none_of(cell.trials, has_it))
      missing.push_back(name.substr(std::string_view(benchmark_prefix).size()));
  }
  return missing.empty() ? std::nullopt : std::optional<cautions::Fact>(cautions::BenchmarksMissing{missing});
}

void add_cautions_against_others(const Run& run, const Judgement& judgement, std::size_t index, CautionList& list) {
  const auto& cell = run.cells[index];
  for (const auto& fact : {find_less_work(run, judgement, index), find_close_requirement(run, judgement, index),
                           find_unlike_steps(run, cell), find_missing_benchmarks(run, cell)}) {
    if (fact) list.add_for_cell(*fact, cell);
  }
  for (const auto& fact : judgement.cells[index].results.cautions) {
    std::holds_alternative<cautions::LossDiffers>(fact) ? list.add_for_cell(fact, cell) : list.add_for_every_cell(fact);
  }
  const auto* compared = find_comparison(judgement.cells[index].comparisons, judgement.objective);
  if (compared == nullptr || compared->estimate.paired) return;
  const auto& base = run.cells[cell.baseline.value()];
  const auto apart = find_time_apart(run, cell, base);
  if (apart == cautions::Apart::separate_sittings) {
    list.add_for_cell(cautions::RanApart{*apart, base.cell.name}, cell);
  } else if (apart) {
    list.add_for_every_cell(cautions::RanApart{*apart});
  }
}

}  // namespace

void add_cell_cautions(const Run& run, Judgement& judgement) {
  std::vector<std::vector<cautions::Fact>> by_cell;
  std::map<std::string, std::size_t> cells_with;  // by a fact's fields
  for (const auto& cell : run.cells) {
    for (const auto& fact : by_cell.emplace_back(CellCautions(run, cell, judgement.objective).take()))
      ++cells_with[to_json(fact)];
  }
  const auto measured = static_cast<std::size_t>(
      std::ranges::count_if(run.cells, [](const StoredCell& cell) { return cell.count(TrialVerdict::pass) > 0; }));
  CautionList list(judgement.cautions);
  if (run.batches_may_differ) list.add_for_every_cell(cautions::WorkOfAStepUnknown());
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    for (const auto& fact : by_cell[index]) {
      // Only a cell with passing trials can have a caution about its figures.
      const auto kind = Caution{fact}.kind();
      const bool is_about_figures =
          kind != CautionKind::setup && kind != CautionKind::failures && kind != CautionKind::errors;
      const auto count = cells_with[to_json(fact)];
      if (count == (is_about_figures ? measured : run.cells.size()) && (count > 1 || run.cells.size() == 1)) {
        list.add_for_every_cell(fact);
      } else {
        list.add_for_cell(fact, run.cells[index]);
      }
    }
    add_cautions_against_others(run, judgement, index, list);
  }
}

}  // namespace aorta
