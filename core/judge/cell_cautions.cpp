#include "core/judge/cell_cautions.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/judge/comparisons.hpp"
#include "core/judge/settling.hpp"
#include "core/judge/shortfall.hpp"
#include "core/judge/slow_trials.hpp"
#include "core/judge/wording.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {

namespace {

// One cell's cautions, as yet without its name.
class CellCautions {
 public:
  CellCautions(const Run& run, const StoredCell& cell, std::optional<std::uint32_t> objective)
      : run_(run), cell_(cell), passed_(cell.count(TrialVerdict::pass)) {
    if (cell.error) add(CautionKind::setup, *cell.error);
    check_unclean_trials();
    check_recordings();
    for (std::uint32_t metric = 0; metric < run.metrics.size(); ++metric) {
      if (metric == objective || is_gated(run, metric)) check_metric(metric);
    }
    check_neighbours();
    check_detectors();
    add_notes();
  }

  std::vector<Caution> take() { return std::move(found_); }

 private:
  void add(CautionKind kind, std::string text) { found_.push_back({kind, std::move(text)}); }

  std::string of_all(std::size_t count) const {
    return text_of("{} of {}", count, count_of(cell_.trials.size(), "trial"));
  }

  std::string of_passed(std::size_t count) const {
    return text_of("{} of {}", count, count_of(passed_, passed_ < cell_.trials.size() ? "passing trial" : "trial"));
  }

  template <typename Test>
  std::size_t count_passing(const Test& test) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        cell_.trials, [&](const StoredTrial& trial) { return trial.is_sample() && test(trial); }));
  }

  std::string first_causes(TrialVerdict verdict) const {
    Strings causes;
    for (const auto& trial : cell_.trials) {
      const auto& ids = verdict == TrialVerdict::fail ? trial.failures : trial.errors;
      if (trial.verdict == verdict && (verdict == TrialVerdict::fail || !trial.timed_out))
        append_unique(causes, ids.empty() ? "it could not be started" : ids.front());
    }
    return list_words(causes, 3);
  }

  void check_unclean_trials() {
    const auto* left_out = passed_ > 0 ? ", and the figures leave them out" : "";
    if (const auto failed = cell_.count(TrialVerdict::fail); failed > 0)
      add(CautionKind::failures,
          text_of("{} failed ({}){}", of_all(failed), first_causes(TrialVerdict::fail), left_out));
    const auto timeouts = cell_.timeouts();
    if (timeouts > 0)
      add(CautionKind::errors, text_of("{} timed out{}{}", of_all(timeouts), left_out,
                                       passed_ > 0 ? ", though they may be the slowest" : ""));
    if (const auto others = cell_.count(TrialVerdict::error) - timeouts; others > 0)
      add(CautionKind::errors,
          text_of("{} ended in an error ({}){}", of_all(others), first_causes(TrialVerdict::error), left_out));
  }

  void check_recordings() {
    if (const auto cut = count_passing([](const StoredTrial& trial) { return trial.lost_records; }); cut > 0) {
      add(CautionKind::cut_recording, text_of("the recording is cut short in {}, so the GPU figures {}", of_passed(cut),
                                              cell_.lacks_records() ? "are too low" : "leave those out"));
    }
    const auto& collectors = cell_.kernel_collectors;
    if (collectors.size() < 2) return;
    add(CautionKind::two_collectors,
        text_of("the kernels that are listed, compared and gated are those of the collector '{}'. Those of {} count "
                "only in its own totals; aorta analyze --collect {} lists them",
                collectors.front(), list_words({collectors.begin() + 1, collectors.end()}, 3), collectors[1]));
  }

  void check_overhead(std::uint32_t id, const Samples& bare) {
    constexpr double much = 0.1;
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
    if (!(std::abs(ratio - 1) > much)) return;
    add(CautionKind::profiler,
        text_of("the profilers change {} by {}. The verdict is from the bare trials, and the causes may be distorted",
                noun_of(run_.metrics[id]), change_text(ratio, {}, {})));
  }

  void check_metric(std::uint32_t id) {
    const auto& metric = run_.metrics[id];
    const auto samples = metric_samples(cell_, id);
    if (samples.empty()) return;
    const auto able = count_passing([&](const StoredTrial& trial) { return could_give(run_, trial, metric); });
    check_overhead(id, samples);
    if (samples.size() < able)
      add(CautionKind::partial_metric, text_of("only {} gave {}", of_passed(samples.size()), metric.name));
    if (metric.better == Direction::neither) return;
    const bool may_hide = samples.size() >= least_trials_to_settle && run_.looks() == Looks::any_number;
    if (!may_hide && trim_count(samples.size()) == 0) return;
    const auto tail = find_far_slower_trials(samples, metric.better);
    const double harm = tail.harm_against({.mean_cost = tail.cost_of_rest});
    if (harm <= run_.recipe.judging.threshold) return;
    add(CautionKind::slow_trials,
        text_of("{} of {} trials had a far worse {} than the rest, by up to {:.1f} times. The figures play them down; "
                "they move the mean by {}",
                tail.slow.events, tail.slow.trials, noun_of(metric), tail.worst,
                change_text(metric.better == Direction::higher ? 1 / (1 + harm) : 1 + harm, {}, {})));
  }

  void check_neighbours() {
    std::size_t lanes = 1;
    bool shared_a_device = false;
    for (const auto& trial : cell_.trials) {
      if (!trial.is_sample() || trial.lanes < 2) continue;
      lanes = std::max<std::size_t>(lanes, trial.lanes);
      shared_a_device |= !trial.place || !cell_.places[*trial.place].device;
    }
    if (lanes == 1) return;
    add(CautionKind::side_by_side,
        text_of("up to {} trials ran side by side, {}", lanes,
                shared_a_device ? "and competed for the host and its GPUs"
                                : "each on its own GPU, but sharing the host's cores and links"));
  }

  void check_detectors() {
    NamedList<std::size_t> fired;
    for (const auto& trial : cell_.trials) {
      for (const auto& id : trial.is_sample() ? trial.warnings : Strings()) ++entry_named(fired, id);
    }
    for (const auto& [id, count] : fired) add(CautionKind::detector, text_of("{} fired in {}", id, of_passed(count)));
  }

  // Those that differ only in their numbers, such as a line or a process id, are told by one example.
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
      add(CautionKind::note,
          abbreviate(note.text, 500) + (note.trials < passed_ ? text_of(" (in {})", of_passed(note.trials)) : ""));
    if (alike.size() > most_notes)
      add(CautionKind::note, text_of("its notes in the reports have {} more", alike.size() - most_notes));
  }

  const Run& run_;
  const StoredCell& cell_;
  std::size_t passed_;
  std::vector<Caution> found_;
};

std::optional<Caution> find_time_apart(const Run& run, const StoredCell& cell, const StoredCell& base) {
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
  const auto caution = [](std::string_view what, std::string_view fix, std::optional<std::string> name = {}) {
    return Caution{CautionKind::different_times,
                   text_of("{}, so a change in the machine between them can pass for an effect. {}", what, fix),
                   std::move(name)};
  };
  if (is_most(together))
    return caution("the cells ran one after another and not in the same rounds", "--order interleaved pairs them.");
  if (run.kind != RunKind::sweep)
    return caution("the two sides ran at different times", "Cells of one sweep are paired.");
  return caution(text_of("{} and {} ran at different times and not in the same rounds", cell.cell.name, base.cell.name),
                 "--fresh runs them together.", cell.cell.name);
}

std::optional<Caution> find_less_work(const Run& run, const Judgement& judgement, std::size_t cell) {
  const auto& name = run.cells[cell].cell.name;
  if (const auto& shortfall = judgement.cells[cell].eligibility.shortfall) {
    return Caution{CautionKind::less_work,
                   text_of("{} did less work: {}. If it does finish its job, add a pattern with required_for_pass that "
                           "shows so.",
                           name, describe_shortfall(*shortfall)),
                   name};
  }
  const auto baseline = run.cells[cell].baseline;
  if (!baseline || !judgement.objective) return std::nullopt;
  const auto shortfall =
      find_shortfall(run, run.cells[cell], run.cells[*baseline], *judgement.objective, Strictness::any);
  if (!shortfall) return std::nullopt;
  return Caution{CautionKind::less_work,
                 text_of("{} may have done less work: {}.", name, describe_shortfall(*shortfall)), name};
}

// A cell that breaks a requirement outright needs no caution, since its conclusion says so.
std::optional<Caution> find_close_requirement(const Run& run, const Judgement& judgement, std::size_t cell) {
  const auto& name = run.cells[cell].cell.name;
  const auto& check = judgement.cells[cell].requirements;
  if (!check.broken.empty() && check.broken.size() == check.broken_at_times.size())
    return Caution{CautionKind::requirement,
                   text_of("{} meets {} only in its typical trials, or within the noise. Every trial must meet it.",
                           name, list_words(check.broken_at_times, 3)),
                   name};
  if (check.doubtful.empty() || (or_none(judgement.best).cell != name && run.cells.size() > 1)) return std::nullopt;
  return Caution{
      CautionKind::requirement,
      text_of("{} meets {} only within the noise.{}", name, list_words(check.doubtful, 3), advice_on_trials(run)),
      name};
}

}  // namespace

void add_cell_cautions(const Run& run, Judgement& judgement) {
  std::vector<std::vector<Caution>> by_cell;
  std::map<std::string, std::size_t> cells_with;
  for (const auto& cell : run.cells) {
    for (const auto& caution : by_cell.emplace_back(CellCautions(run, cell, judgement.objective).take()))
      ++cells_with[caution.text];
  }
  const auto measured = static_cast<std::size_t>(
      std::ranges::count_if(run.cells, [](const StoredCell& cell) { return cell.count(TrialVerdict::pass) > 0; }));
  auto& all = judgement.cautions;
  const auto add = [&](const Caution& caution) {
    if (caution.cell || !contains(all, caution)) all.push_back(caution);
  };
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const auto& cell = run.cells[index];
    for (const auto& [kind, text, none] : by_cell[index]) {
      const bool is_about_figures = kind > CautionKind::errors;
      const bool is_common = cells_with[text] == (is_about_figures ? measured : run.cells.size()) &&
                             (cells_with[text] > 1 || run.cells.size() == 1);
      add(is_common
              ? Caution{kind,
                        run.cells.size() > 1 && kind < CautionKind::two_collectors ? "in every cell, " + text : text}
              : Caution{kind, text_of("in {}, {}", cell.cell.name, text), cell.cell.name});
    }
    for (const auto& caution : {find_less_work(run, judgement, index), find_close_requirement(run, judgement, index)}) {
      if (caution) add(*caution);
    }
    const auto* compared = find_comparison(judgement.cells[index].comparisons, judgement.objective);
    if (compared == nullptr || compared->estimate.paired) continue;
    if (const auto apart = find_time_apart(run, cell, run.cells[cell.baseline.value_or(index)])) add(*apart);
  }
}

}  // namespace aorta
