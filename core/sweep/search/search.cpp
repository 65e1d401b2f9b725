#include "core/sweep/search/search.hpp"

#include <cmath>
#include <map>
#include <numbers>
#include <random>
#include <set>

#include "core/judge/gates/limits.hpp"
#include "core/judge/stopping/settling.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/eligibility.hpp"
#include "core/judge/verdicts/objective.hpp"
#include "core/judge/verdicts/pareto.hpp"
#include "core/sweep/until_settled.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_challengers = 4;
constexpr std::int64_t cells_in_a_slurm_job = 8;
constexpr std::int64_t cells_started_ahead = 6;
// A choice takes time in proportion to the cells tried so far, so a long search chooses more and more at once.
constexpr std::int64_t cells_tried_for_each_chosen = 60;

Dimension dimension_of(const Axis& axis) {
  Dimension dimension{static_cast<std::uint32_t>(axis.settings.size()), {}};
  std::set<std::string_view> labels;
  for (const auto& setting : axis.settings) {
    if (!labels.insert(setting.label).second) setting.source.reject(text_of("'{}' is listed twice", setting.value));
    const auto operand = operand_of(setting.value);
    if (const auto* number = std::get_if<double>(&operand)) dimension.numbers.push_back(*number);
  }
  if (dimension.numbers.size() < dimension.size) dimension.numbers.clear();
  return dimension;
}

// The places of those that gave a cost, the best first.
std::vector<std::size_t> best_first(const std::vector<Evaluated>& evaluated) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < evaluated.size(); ++place) {
    if (evaluated[place].cost) places.push_back(place);
  }
  std::ranges::stable_sort(places, {}, [&](std::size_t place) { return evaluated[place].cost; });
  return places;
}

// Nothing for a cell that fails, breaks a limit or stops early.
std::optional<double> screened_cost(const Run& run, const StoredCell& cell, std::optional<std::uint32_t> metric) {
  const auto samples = metric ? metric_samples(cell, *metric) : Samples();
  if (!metric || samples.empty() || !may_reach_the_finals(run, cell, *metric)) return std::nullopt;
  return as_cost(estimate_centre(samples).value, run.metrics[*metric].better);
}

// A trial or two cannot trip a gate on a regression, but they can hint that the finals would.
bool seems_to_trip_a_gate(const Run& run, const StoredCell& cell) {
  return std::ranges::any_of(run.recipe.judging.gates, [&](const Gate& gate) {
    const auto metric = run.find_metric(gate.metric);
    const auto own = metric ? metric_samples(cell, *metric) : Samples();
    const auto base = metric ? metric_samples(run.screened.front(), *metric) : Samples();
    if (!metric || own.empty() || base.empty()) return !base.empty();
    const double before = estimate_centre(base).value;
    const double harm = as_cost(estimate_centre(own).value - before, run.metrics[*metric].better);
    return harm > gate.limit * (gate.relative ? std::abs(before) : 1);
  });
}

// Empty unless there are two objectives.
std::vector<CostPair> screened_cost_pairs(const Run& run) {
  const auto first = choose_objective(run);
  const auto second = run.find_metric(or_none(run.recipe.judging.second_objective));
  std::vector<CostPair> pairs;
  for (std::size_t place = 0; second && place < run.screened.size(); ++place) {
    const auto one = screened_cost(run, run.screened[place], first);
    const auto other = screened_cost(run, run.screened[place], second);
    if (one && other) pairs.push_back({*one, *other, place});
  }
  return pairs;
}

// Knowles's ParEGO (IEEE Trans. Evol. Comput. 10, 2006), on ranks: each choice aims at another part of the front.
void blend_objectives(const std::vector<CostPair>& pairs, std::vector<Evaluated>& evaluated) {
  const double weight = std::fmod(static_cast<double>(evaluated.size()) * std::numbers::phi, 1);
  for (const auto& pair : pairs) {
    const auto rank = [&](double CostPair::*cost) {
      return static_cast<double>(
          std::ranges::count_if(pairs, [&](const CostPair& other) { return other.*cost < pair.*cost; }));
    };
    const double first = weight * rank(&CostPair::first);
    const double second = (1 - weight) * rank(&CostPair::second);
    evaluated[pair.cell].cost = std::max(first, second) + 0.05 * (first + second);
  }
}

// The best few; with two objectives, cells spread evenly along the front.
std::vector<std::size_t> choose_finalists(const Run& run, const std::vector<Evaluated>& evaluated) {
  auto finalists = best_first(evaluated);
  std::erase(finalists, 0);
  const auto best_of_all =
      std::vector(finalists.begin(), finalists.begin() + std::min<std::ptrdiff_t>(std::ssize(finalists), 2));
  std::erase_if(finalists, [&](std::size_t place) { return seems_to_trip_a_gate(run, run.screened[place]); });
  finalists.resize(std::min(finalists.size(), most_challengers));
  for (const auto place : best_of_all) {
    if (!contains(finalists, place)) finalists.push_back(place);
  }
  if (const auto front = unbeaten_cells(screened_cost_pairs(run)); front.size() > 1) {
    const auto count = std::min(front.size(), 2 * most_challengers);
    finalists.clear();
    for (std::size_t at = 0; at < count; ++at) finalists.push_back(front[at * (front.size() - 1) / (count - 1)]);
    std::erase(finalists, 0);
  }
  finalists.insert(finalists.begin(), 0);
  return finalists;
}

// Enough is kept back for the finals to settle something.
bool is_out_of_time(const Run& run, const std::vector<Evaluated>& evaluated) {
  const auto budget = run.recipe.steering.budget_seconds;
  if (!budget) return false;
  std::vector<const StoredCell*> finalists;
  for (const auto place : choose_finalists(run, evaluated)) finalists.push_back(&run.screened[place]);
  const double finals = 1.5 * thresholds::least_trials_to_settle * seconds_of_a_round(run, finalists) /
                        static_cast<double>(run.recipe.scaling.lanes());
  return run.manifest.steering.seconds_spent > *budget - std::min(finals, *budget / 2);
}

// Each choice is best made knowing all earlier results, so cells are chosen together only where that saves much time.
std::int64_t cells_at_once(const Run& run) {
  const auto& recipe = run.recipe;
  if (recipe.scaling.on_slurm) return cells_in_a_slurm_job;
  const auto lanes = recipe.scaling.lanes();
  const auto wave = lanes == 1 ? std::min(static_cast<std::int64_t>(size_of_a_wave(run)), cells_started_ahead) : 1;
  const auto wanted = std::max(wave, std::ssize(run.screened) / cells_tried_for_each_chosen);
  const auto budget = recipe.steering.budget_seconds;
  if (!budget) return std::max(lanes, wanted);
  // A budget is checked only between choices. So even if each cell is as slow as the slowest so far, they may take no
  // more than a quarter of what is left; and the first few cells say too little about that.
  if (std::ssize(run.screened) < cells_started_ahead) return lanes;
  double slowest = 1e-3;
  for (const auto& cell : run.screened) {
    double seconds = 0;
    for (const auto& trial : cell.trials) seconds += trial.wall_seconds;
    slowest = std::max(slowest, seconds);
  }
  const double affordable = (*budget - run.manifest.steering.seconds_spent) / 4 / slowest;
  return std::max(lanes, static_cast<std::int64_t>(std::min(static_cast<double>(wanted), affordable)));
}

// A cell whose only trial failed may have been unlucky, so a few such cells run once more. Running out of memory or
// time is not bad luck, and nor is a failure that many cells share.
Decision retry_failures(const Run& run) {
  const auto& recipe = run.recipe;
  const auto round = recipe.profile_trials + 1;
  Decision next{.rounds = {round, round + 1}, .standing = "trying failed cells once more"};
  if (or_none(recipe.steering.search).trials > 1 || next_round(run) > round) return next;
  std::map<std::string, std::vector<std::size_t>> by_failure;
  for (std::size_t place = 1; place < run.screened.size(); ++place) {
    const auto& trials = run.screened[place].trials;
    if (trials.size() != 1 || trials[0].verdict != TrialVerdict::fail || trials[0].evidence.empty()) continue;
    if (!trials[0].ran_out_of_memory()) by_failure[trials[0].evidence[0].text].push_back(place);
  }
  for (std::size_t alike = 1; alike <= most_challengers / 2; ++alike) {
    for (const auto& [failure, places] : by_failure) {
      if (places.size() == alike && next.cells.size() < most_challengers)
        next.cells.insert(next.cells.end(), places.begin(), places.end());
    }
  }
  next.most_trials_left = next.cells.size() + (most_challengers + 1) * static_cast<std::size_t>(recipe.trials);
  return next;
}

Decision open_finals(const Run& run, const std::vector<Evaluated>& evaluated) {
  Decision decision{.finalists = choose_finalists(run, evaluated), .finals_from = next_round(run)};
  decision.cells = decision.finalists;
  const auto rounds = std::min(rounds_at_once(run.recipe, decision.cells.size()), run.recipe.trials);
  decision.rounds = run.recipe.profile_trials > 0 ? RoundSpan{0, run.recipe.profile_trials}
                                                  : RoundSpan{decision.finals_from, decision.finals_from + rounds};
  decision.standing = text_of("racing {} on fresh trials", count_of(decision.cells.size(), "cell"));
  decision.most_trials_left = decision.cells.size() * static_cast<std::size_t>(run.recipe.trials);
  return decision;
}

}  // namespace

Search::Search(const Node& recipe) : recipe_(recipe), matrix_(recipe) {
  if (matrix_.combinations() < 2)
    recipe.require("search").reject("there is nothing to search; give values with --param, --range or --env");
  for (const auto& axis : matrix_.axes()) space_.dimensions.push_back(dimension_of(axis));
  // A mistake in a condition shows in baseline(). One that shows only in a corner of the space must not end a search.
  space_.allows = [this](const Point& point) {
    try {
      return matrix_.allows(point);
    } catch (const Error&) {
      return false;
    }
  };
}

Cell Search::baseline() const {
  constexpr int points_checked = 2000;
  constexpr int points_walked = 100'000;
  Point point(space_.dimensions.size());
  std::mt19937 engine(
      1);  // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp): the same verdict each time
  for (int count = 0; count < points_checked; ++count) {
    for (std::size_t axis = 0; axis < point.size(); ++axis) point[axis] = engine() % space_.dimensions[axis].size;
    matrix_.allows(point);
  }
  const auto* confound = recipe_.find("confound");
  if (const auto* named = confound != nullptr ? confound->find("baseline_cell") : nullptr) {
    const auto chosen = matrix_.point_named(named->as_text());
    if (!chosen)
      named->reject(text_of("there is no cell '{}'. Their names are like {}", named->text, matrix_.name_at(point)));
    if (!matrix_.allows(*chosen)) named->reject(text_of("the cell '{}' does not meet only_if", named->text));
    return matrix_.cell_at(*chosen);
  }
  std::ranges::fill(point, 0);
  for (int count = 0; count < points_walked; ++count) {
    if (matrix_.allows(point)) return matrix_.cell_at(point);
    if (!matrix_.advance(point)) break;
  }
  const auto found = find_allowed_point(space_);
  if (!found)
    recipe_.require("only_if").reject("no combination of the axes was found to meet it, so there is nothing to run");
  return matrix_.cell_at(*found);
}

std::optional<Cell> Search::remake(const Cell& stored) const {
  const auto point = matrix_.point_of(stored);
  return point && space_.allows(*point) ? std::optional(matrix_.cell_at(*point)) : std::nullopt;
}

// One that breaks a requirement is a place to stay away from, like one that fails.
std::vector<Evaluated> Search::evaluations_of(const Run& run) const {
  const auto objective = choose_objective(run);
  std::vector<Evaluated> evaluated;
  for (const auto& cell : run.screened) {
    evaluated.push_back(
        {matrix_.point_of(cell.cell).value_or(Point(space_.dimensions.size())), screened_cost(run, cell, objective)});
  }
  blend_objectives(screened_cost_pairs(run), evaluated);
  return evaluated;
}

Decision Search::try_more(const Run& run, const std::vector<Evaluated>& evaluated) const {
  const auto& recipe = run.recipe;
  const auto [wanted, trials] = or_none(recipe.steering.search);
  const auto left = wanted - std::ssize(evaluated);
  Decision next{.rounds = {recipe.profile_trials, recipe.profile_trials + trials}};
  if (run.screened.front().cell.rounds.to == 0) next.cells.push_back(0);
  const auto count = is_out_of_time(run, evaluated) ? 0 : std::min(left, cells_at_once(run) - std::ssize(next.cells));
  for (const auto& point : count > 0 ? suggest_points(space_, evaluated, static_cast<std::size_t>(count), recipe.seed)
                                     : std::vector<Point>()) {
    next.cells.push_back(evaluated.size() + next.new_cells.size());
    const auto& cell = next.new_cells.emplace_back(matrix_.cell_at(point));
    if (std::ranges::count(run.manifest.cells, cell.name, &Cell::name) > 0)
      fail("two combinations of the axes are both named '{}'. Change one of their values.", cell.name);
  }
  const auto ranked = best_first(evaluated);
  next.standing = text_of(
      "{}{} of {} tried", ranked.empty() ? "" : text_of("leader {}; ", run.screened[ranked.front()].cell.name),
      evaluated.size() - (contains(next.cells, 0U) ? 1 : 0), count_of(static_cast<std::size_t>(wanted), "cell"));
  next.most_trials_left = static_cast<std::size_t>((std::max<std::int64_t>(left, 0) + 1) * trials) +
                          (most_challengers + 1) * static_cast<std::size_t>(recipe.trials);
  return next;
}

Decision Search::decide(const Run& run) const {
  if (run.manifest.steering.finals_from) return UntilSettled().decide(run);
  // With nothing to steer by, the rest would be wasted.
  const auto has_passed = [](const StoredCell& cell) { return cell.count(TrialVerdict::pass) > 0; };
  if (std::ranges::count_if(run.screened, has_passed) >= 3 && unusable_objective(run)) return {};
  const auto evaluated = evaluations_of(run);
  auto next = try_more(run, evaluated);
  if (next.cells.empty() && !is_out_of_time(run, evaluated)) next = retry_failures(run);
  return next.cells.empty() ? open_finals(run, evaluated) : next;
}

}  // namespace aorta
