#include "core/judge/verdicts/same_results.hpp"

#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "core/judge/thresholds.hpp"
#include "support/averages.hpp"

namespace aorta {
namespace {

using Outputs = std::span<const Output* const>;
using Lines = std::vector<const OutputLine*>;

bool have_one_form(const OutputLine& one, const OutputLine& other) {
  return one.words == other.words && one.numbers.size() == other.numbers.size();
}

// Infinite where only one of them is NaN.
double distance(double one, double other) {
  if (one == other || (std::isnan(one) && std::isnan(other))) return 0;
  return std::isnan(one - other) ? HUGE_VAL : std::abs(one - other);
}

// The lines at one position, of the trials that have it. Trials that were ended from outside have different rests.
Lines lines_at(Outputs trials, std::size_t position, bool skips_the_rest) {
  Lines lines;
  for (const auto* trial : trials) {
    if (position + (skips_the_rest && trial->is_folded ? 1 : 0) < trial->lines.size())
      lines.push_back(&trial->lines[position]);
  }
  return lines;
}

// The middle one, with NaN above all others.
double middle_number(const Lines& lines, std::size_t column) {
  std::vector<double> numbers;
  for (const auto* line : lines) {
    if (!std::isnan(line->numbers[column])) numbers.push_back(line->numbers[column]);
  }
  return 2 * numbers.size() > lines.size() ? median_of(numbers) : NAN;
}

// What the baseline's trials give at one position.
struct Expected {
  const OutputLine* form = nullptr;  // null if they differ in their words, as with a date; anything will then do
  std::size_t trials = 0;
  std::vector<double> centres{};
  std::vector<double> ranges{};
};

std::vector<Expected> expectations_of(Outputs baseline, bool skips_the_rest) {
  std::vector<Expected> all;
  for (Lines lines; !(lines = lines_at(baseline, all.size(), skips_the_rest)).empty();) {
    // What only one trial reached says nothing of the noise.
    if (lines.size() < std::min<std::size_t>(baseline.size(), 2)) break;
    auto& expected = all.emplace_back(Expected{lines.front(), lines.size()});
    if (!std::ranges::all_of(lines, [&](const OutputLine* line) { return have_one_form(*line, *lines.front()); })) {
      expected.form = nullptr;
      continue;
    }
    for (std::size_t column = 0; column < expected.form->numbers.size(); ++column) {
      const auto [least, most] =
          std::ranges::minmax(lines, {}, [&](const OutputLine* line) { return line->numbers[column]; });
      expected.centres.push_back(middle_number(lines, column));
      expected.ranges.push_back(distance(most->numbers[column], least->numbers[column]));
    }
  }
  return all;
}

double noise_at(const std::vector<Expected>& all, std::size_t position, std::size_t column) {
  constexpr auto reach = thresholds::neighbouring_lines;
  const auto& own = all[position];
  double widest = 0;
  for (auto at = position - std::min(position, reach); at < std::min(all.size(), position + reach + 1); ++at) {
    if (all[at].form != nullptr && have_one_form(*all[at].form, *own.form))
      widest = std::max(widest, all[at].ranges[column]);
  }
  return widest * thresholds::ranges_allowed.at(std::min(own.trials, thresholds::ranges_allowed.size() - 1));
}

// If the baseline's trials agree in every digit, one odd trial is a difference. Otherwise the middle trial counts.
std::optional<ResultDifference> compare_lines(Lines lines, const std::vector<Expected>& all, std::size_t position,
                                              const Closeness& closeness, bool is_exact) {
  const auto& expected = all[position];
  const auto trials = lines.size();
  const auto odd = std::erase_if(lines, [&](const OutputLine* line) { return !have_one_form(*line, *expected.form); });
  if (odd > (is_exact ? 0 : (trials - 1) / 2)) return ResultDifference{.parting = Parting::words};
  for (std::size_t column = 0; column < expected.centres.size(); ++column) {
    const double centre = expected.centres[column];
    const auto away = [&](const OutputLine* line) { return distance(line->numbers[column], centre); };
    const double value = is_exact ? std::ranges::max(lines, {}, away)->numbers[column] : middle_number(lines, column);
    const double size = std::isfinite(centre) ? std::abs(centre) : 0;
    const double allowed = closeness.tolerance
                               ? *closeness.tolerance * size
                               : std::max(closeness.least_tolerance * size, noise_at(all, position, column));
    if (distance(value, centre) > allowed)
      return ResultDifference{.value = value, .baseline_value = centre, .allowed = allowed};
  }
  return std::nullopt;
}

std::optional<ResultDifference> compare_lengths(Outputs own, Outputs baseline) {
  const auto length = [](const Output* trial) { return trial->lines.size(); };
  const auto [own_shortest, own_longest] = std::ranges::minmax(own, {}, length);
  const auto [shortest, longest] = std::ranges::minmax(baseline, {}, length);
  if (length(own_longest) < length(shortest))
    return ResultDifference{.parting = Parting::shorter, .place = own_longest->lines.back().place};
  if (length(own_shortest) > length(longest))
    return ResultDifference{.parting = Parting::longer, .place = longest->lines.back().place};
  return std::nullopt;
}

std::vector<const Output*> outputs_named(const StoredCell& cell, const std::string& name) {
  std::vector<const Output*> outputs;
  for (const auto& trial : cell.trials) {
    const auto found = std::ranges::find(trial.outputs, name, &Output::name);
    if (found != trial.outputs.end() && !found->lines.empty()) outputs.push_back(&*found);
  }
  return outputs;
}

// One result in the trials of a cell and of its baseline.
class ResultPair {
 public:
  ResultPair(const StoredCell& cell, const StoredCell& baseline, const std::string& name)
      : own(outputs_named(cell, name)), theirs(outputs_named(baseline, name)) {
    if (!own.empty() && !theirs.empty() && own.front()->unit == OutputUnit::step) keep_common_steps();
  }

  std::vector<const Output*> own;
  std::vector<const Output*> theirs;

 private:
  // Logs that are written by the clock, or at other intervals, show other steps.
  void keep_common_steps() {
    std::map<std::int64_t, std::size_t> trials_with;
    std::int64_t common_end = INT64_MAX;
    for (const auto* side : {&own, &theirs}) {
      for (const auto* trial : *side) {
        std::set<std::int64_t> places;
        for (const auto& line : trial->lines) places.insert(line.place);
        for (const auto place : places) ++trials_with[place];
        common_end = std::min(common_end, *places.rbegin());
      }
    }
    const auto trials = own.size() + theirs.size();
    const auto is_in_all = [&](std::int64_t place) { return trials_with[place] == trials; };
    if (std::ranges::all_of(trials_with,
                            [&](const auto& each) { return each.first > common_end || each.second == trials; }))
      return;
    for (auto* side : {&own, &theirs}) {
      for (auto& trial : *side) {
        auto& copy = thinned_.emplace_back(*trial);
        std::erase_if(copy.lines, [&](const OutputLine& line) { return !is_in_all(line.place); });
        trial = &copy;
      }
    }
  }

  std::deque<Output> thinned_;
};

void check_named_result(const Run& run, const SameResult& same, const StoredCell& cell, const StoredCell& baseline,
                        ResultCheck& check) {
  const ResultPair pair(cell, baseline, same.name);
  const auto& own = pair.own;
  const auto& theirs = pair.theirs;
  const auto has_form = [](const Expected& expected) { return expected.form != nullptr; };
  // A run's summary keeps no outputs.
  if (std::ranges::none_of(expectations_of(theirs, false), has_form) || cell.real_folder.empty()) {
    check.cautions.emplace_back(cautions::ResultUnchecked{same.name, !theirs.empty() && !cell.real_folder.empty()});
  } else if (own.empty()) {
    check.difference = {same.name, Parting::missing};
  } else {
    check.difference = find_difference(own, theirs, {same.tolerance, 0, run.recipe.steps > 0});
    if (!check.difference && run.recipe.steps > 0 && own.front()->unit >= OutputUnit::line)
      check.cautions.emplace_back(cautions::ResultCutShort{same.name});
  }
}

void check_unnamed_losses(const Run& run, const StoredCell& cell, const StoredCell& baseline, ResultCheck& check) {
  const auto trial =
      std::ranges::find_if(baseline.trials, [](const StoredTrial& each) { return !each.outputs.empty(); });
  if (trial == baseline.trials.end()) return;
  for (const auto& output : trial->outputs) {
    const ResultPair pair(cell, baseline, output.name);
    const auto& own = pair.own;
    const auto& theirs = pair.theirs;
    if (own.empty() || theirs.size() < 2 ||
        std::ranges::count(run.recipe.judging.same, output.name, &SameResult::name) > 0)
      continue;
    if (const auto difference = find_difference(own, theirs, {std::nullopt, thresholds::unasked_loss_tolerance, true}))
      check.cautions.emplace_back(cautions::LossDiffers{*difference});
  }
}

}  // namespace

std::optional<ResultDifference> find_difference(Outputs own, Outputs baseline, const Closeness& closeness) {
  const auto expected = expectations_of(baseline, closeness.allows_other_lengths);
  const bool is_exact =
      baseline.size() > 1 && std::ranges::all_of(expected, [](const Expected& each) {
        return each.form != nullptr && std::ranges::all_of(each.ranges, [](double range) { return range == 0; });
      });
  std::optional<ResultDifference> found;
  for (std::size_t position = 0; position < expected.size() && !found; ++position) {
    const auto lines = lines_at(own, position, closeness.allows_other_lengths);
    if (lines.empty() || expected[position].form == nullptr) continue;
    found = compare_lines(lines, expected, position, closeness, is_exact);
    if (!found) continue;
    found->place = lines.front()->place;
    found->is_or_later = own.front()->is_folded && position + 1 == own.front()->lines.size();
  }
  if (!found && !closeness.allows_other_lengths) found = compare_lengths(own, baseline);
  if (!found) return found;
  found->output = baseline.front()->name;
  found->unit = own.front()->unit;
  found->tolerance = closeness.tolerance;
  found->baseline_trials = baseline.size();
  return found;
}

std::optional<ResultDifference> compare_output(const StoredCell& cell, const StoredCell& baseline,
                                               const std::string& name, const Closeness& closeness) {
  const ResultPair pair(cell, baseline, name);
  if (pair.theirs.empty()) return std::nullopt;
  return pair.own.empty() ? ResultDifference{name, Parting::missing}
                          : find_difference(pair.own, pair.theirs, closeness);
}

ResultCheck check_results(const Run& run, const StoredCell& cell, const StoredCell& baseline) {
  ResultCheck check;
  if (cell.count(TrialVerdict::pass) == 0 || baseline.count(TrialVerdict::pass) == 0) return check;
  for (const auto& same : run.recipe.judging.same) {
    if (!check.difference) check_named_result(run, same, cell, baseline, check);
  }
  if (!check.difference) check_unnamed_losses(run, cell, baseline, check);
  return check;
}

}  // namespace aorta
