#include "core/judge/stopping/likeness.hpp"

#include <cmath>

#include "core/judge/gates/limits.hpp"
#include "core/judge/statistics/slow_trials.hpp"
#include "core/judge/stopping/settling.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/objective.hpp"

namespace aorta {
namespace {

constexpr int skip_status = 125;  // as for `git bisect run`
bool tells_something(const StoredTrial& trial) { return trial.launched && trial.exit_code != skip_status; }

Incidence failures_of(const StoredCell& cell, std::int64_t from) {
  Incidence failed;
  for (const auto& trial : cell.trials) {
    if (trial.index < from || !trial.is_judged() || !tells_something(trial)) continue;
    ++failed.trials;
    failed.events += trial.is_sample() ? 0 : 1;
  }
  return failed;
}

MetricInfo metric_of(const Run& run, const Symptom& symptom) {
  if (symptom.kind == SymptomKind::kernel) return {symptom.name, "ms", Direction::lower};
  const auto id = run.find_metric(symptom.name);
  return id ? run.metrics[*id] : MetricInfo{symptom.name};
}

Samples samples_of(const Question& question, const Symptom& symptom, const StoredCell& cell) {
  const auto id = question.run.find_metric(symptom.name);
  auto samples = symptom.kind == SymptomKind::kernel ? kernel_time_samples(question.run, cell, Regex(symptom.name))
                                                     : (id ? metric_samples(cell, *id) : Samples());
  std::erase_if(samples, [&](const Sample& sample) { return sample.round < question.from; });
  return samples;
}

bool watches(const Gate& gate, const Symptom& symptom) {
  return (gate.kernel ? gate.kernel->pattern() : gate.metric) == symptom.name;
}

std::optional<double> limit_between(const Run& run, const Symptom& symptom, const Estimate& ends) {
  for (const auto& gate : run.recipe.judging.limits) {
    if (watches(gate, symptom) && (ends.baseline > gate.limit) != (ends.candidate > gate.limit)) return gate.limit;
  }
  return std::nullopt;
}

// Within a gate's limit nothing is worse.
double tolerance_of(const Run& run, const Symptom& symptom, const Estimate& estimate) {
  for (const auto& gate : run.recipe.judging.gates) {
    if (watches(gate, symptom)) return gate.relative ? gate.limit : gate.limit / std::abs(estimate.baseline);
  }
  return run.recipe.judging.threshold;
}

// If the two fail alike, a round in which only one fails is as likely to be either's. This bets that it is `worse`.
bool fails_more(const StoredCell& better, const StoredCell& worse, std::int64_t from) {
  double evidence = 1;
  for (const auto& trial : worse.trials) {
    const auto other = std::ranges::lower_bound(better.trials, trial.index, {}, &StoredTrial::index);
    if (trial.index < from || other == better.trials.end() || other->index != trial.index) continue;
    if (tells_something(trial) && tells_something(*other) && trial.is_sample() != other->is_sample())
      evidence *= 2 * (trial.is_sample() ? 1 - thresholds::failure_bet : thresholds::failure_bet);
  }
  // Where both fail now and then, that bet loses too fast, and the rates are compared instead.
  return evidence >= 1 / thresholds::family_alpha ||
         is_significantly_higher(failures_of(worse, from), failures_of(better, from),
                                 thresholds::bisection_failures_alpha);
}

Difference difference_in_failures(const Question& question, bool may_be_cure) {
  const auto good = failures_of(question.good, question.from);
  const auto bad = failures_of(question.bad, question.from);
  Difference found{.is_ruled_out = true,
                   .may_fail_more = bad.events > good.events || (may_be_cure && good.events > bad.events)};
  if (good.events + bad.events > 0) found.seen.push_back({Sighting::failures, good, bad});
  if (fails_more(question.good, question.bad, question.from)) found.symptom.emplace();
  if (may_be_cure && fails_more(question.bad, question.good, question.from)) found.symptom = {.is_cure = true};
  return found;
}

Difference difference_in_figure(const Question& question, Symptom symptom, double alpha, bool may_be_cure) {
  const auto good = samples_of(question, symptom, question.good);
  const auto bad = samples_of(question, symptom, question.bad);
  const auto metric = metric_of(question.run, symptom);
  const auto is_silent = [&](const StoredCell& cell, const Samples& samples) {
    return samples.empty() && !cell.trials.empty();
  };
  const auto seen_as = [&](Sighting seen, const Estimate& estimate) {
    return Observations{{.seen = seen,
                         .change = {metric, estimate},
                         .is_of_kernels = symptom.kind == SymptomKind::kernel,
                         .good_has_figure = !good.empty(),
                         .bad_has_figure = !bad.empty()}};
  };
  if (is_silent(question.good, good) || is_silent(question.bad, bad))
    return {.is_ruled_out = true, .lacks_figure = true, .seen = seen_as(Sighting::no_figure, {})};
  if (good.empty() || bad.empty() || metric.better == Direction::neither) return {.is_ruled_out = true};
  const auto estimate = estimate_ratio(good, bad, Looks::any_number);
  const bool is_last_step = question.run.manifest.steering.finals_from.has_value();
  if (!is_last_step) symptom.limit = limit_between(question.run, symptom, estimate);
  // The commit that crosses a limit may take only a small step.
  const double threshold = question.run.recipe.judging.threshold;
  const double allowed = symptom.limit ? 0 : tolerance_of(question.run, symptom, estimate);
  const double tolerance = is_last_step ? std::min(allowed, threshold) : allowed;
  const auto tail_of = [&](const Samples& samples) { return find_slow_trials(samples, metric.better, threshold); };
  const bool may_hide_slow_trials = may_be_often_slow(tail_of(bad), tail_of(good), tolerance);
  if (estimate.trials < thresholds::least_trials_to_settle || estimate.p > alpha || estimate.is_within(tolerance))
    return {.is_ruled_out = estimate.is_within(tolerance) && !may_hide_slow_trials,
            .estimate = estimate,
            .seen = seen_as(Sighting::unclear, estimate)};
  symptom.is_cure = estimate.rose == (metric.better == Direction::higher);
  if (symptom.is_cure && !may_be_cure)
    return {.is_ruled_out = !may_hide_slow_trials, .is_better = true, .seen = seen_as(Sighting::better, estimate)};
  // A change that is certain but may be harmless is watched until its size is known.
  if (estimate.ratio && std::abs(*estimate.ratio - 1) <= tolerance)
    return {.estimate = estimate, .seen = seen_as(Sighting::unclear, estimate)};
  return {.symptom = symptom, .estimate = estimate, .seen = seen_as(Sighting::different, estimate)};
}

// Wald's test between the two ends' rates.
Resemblance likeness_in_failures(const Question& question, const Symptom& symptom, const StoredCell& subject) {
  constexpr double unseen_failures = 0.1;  // an end that has never failed still may
  const auto& cells = question.run.screened;
  const auto sound = failures_of(cells[symptom.is_cure ? 1 : 0], 0);
  const auto faulty = failures_of(cells[symptom.is_cure ? 0 : 1], 0);
  const double low = (static_cast<double>(sound.events) + unseen_failures) / static_cast<double>(sound.trials + 1);
  const double high = std::lerp(low, faulty.share(), thresholds::faulty_rate_discount);
  const auto own = failures_of(subject, question.from);
  const double log_odds = static_cast<double>(own.events) * std::log(high / low) +
                          static_cast<double>(own.trials - own.events) * std::log((1 - high) / (1 - low));
  return {(log_odds > 0) != symptom.is_cure ? Likeness::bad : Likeness::good,
          std::abs(log_odds) >= std::log(thresholds::odds_to_settle_a_step)};
}

// For each round that both ran in.
Samples halfway_between(const Samples& one, const Samples& other) {
  Samples middle;
  for (const auto& sample : one) {
    const auto match = std::ranges::lower_bound(other, sample.round, {}, &Sample::round);
    if (match == other.end() || match->round != sample.round) continue;
    const bool is_positive = sample.value > 0 && match->value > 0;
    middle.push_back({sample.round,
                      is_positive ? std::sqrt(sample.value * match->value) : (sample.value + match->value) / 2,
                      sample.pairing == match->pairing ? sample.pairing : 0});
  }
  return middle;
}

}  // namespace

std::vector<Symptom> possible_symptoms(const Run& run) {
  const auto& judging = run.recipe.judging;
  std::vector<Symptom> symptoms(1);
  const auto add = [&](const Gate& gate) {
    const Symptom symptom{gate.kernel ? SymptomKind::kernel : SymptomKind::metric,
                          gate.kernel ? gate.kernel->pattern() : gate.metric};
    if (!contains(symptoms, symptom)) symptoms.push_back(symptom);
  };
  if (judging.objective) add({.metric = *judging.objective});
  std::ranges::for_each(judging.gates, add);
  std::ranges::for_each(judging.limits, add);
  if (const auto objective = choose_objective(run)) add({.metric = run.metrics[*objective].name});
  return symptoms;
}

Difference find_difference(const Question& question, const std::vector<Symptom>& symptoms, bool may_be_cure) {
  const auto figures =
      std::ranges::count_if(symptoms, [](const Symptom& each) { return each.kind != SymptomKind::failure; });
  Difference all{.is_ruled_out = true};
  for (const auto& symptom : symptoms) {
    auto found = symptom.kind == SymptomKind::failure
                     ? difference_in_failures(question, may_be_cure)
                     : difference_in_figure(question, symptom,
                                            thresholds::bisection_alpha / static_cast<double>(figures), may_be_cure);
    // Failures take a round longer to prove than a change in a figure, and matter more.
    if (found.symptom && !(all.may_fail_more &&
                           failures_of(question.bad, question.from).trials < thresholds::rounds_to_wait_for_failures))
      return found;
    all.is_ruled_out &= found.is_ruled_out;
    all.may_fail_more |= found.may_fail_more;
    all.is_better |= found.is_better;
    all.lacks_figure |= found.lacks_figure;
    if (found.estimate) all.estimate = found.estimate;
    std::ranges::move(found.seen, std::back_inserter(all.seen));
  }
  return all;
}

Resemblance find_likeness(const Question& question, const Symptom& symptom, const StoredCell& subject,
                          Likeness if_between) {
  if (why_unusable(subject)) return {Likeness::skipped, true};
  if (symptom.kind == SymptomKind::failure) return likeness_in_failures(question, symptom, subject);
  const auto own = samples_of(question, symptom, subject);
  const auto good = samples_of(question, symptom, question.good);
  const auto bad = samples_of(question, symptom, question.bad);
  const auto middle = halfway_between(good, bad);
  if (own.empty() || middle.empty())
    return {Likeness::skipped, failures_of(subject, question.from).trials >= thresholds::least_trials_to_settle};

  const bool bad_is_higher = (metric_of(question.run, symptom).better == Direction::lower) != symptom.is_cure;
  if (symptom.limit) {
    const auto [value, low, high] = estimate_centre(own, Looks::any_number);
    return {
        (value > *symptom.limit) == bad_is_higher ? Likeness::bad : Likeness::good,
        own.size() >= thresholds::least_trials_to_settle && (low > symptom.limit || (high && high < symptom.limit))};
  }
  const auto ends = estimate_ratio(good, bad, Looks::any_number);
  const double gap = std::abs(std::log(ends.ratio.value_or(0) > 0 ? ends.ratio.value_or(1) : 1));
  const auto lies_beyond = [&](const Samples& end, bool is_higher, double least, double share_of_gap) {
    const auto estimate = estimate_ratio(end, own, Looks::any_number);
    const double margin = std::max(1 + least, std::exp(share_of_gap * gap));
    return is_higher ? estimate.low > margin : estimate.high.value_or(1) < 1 / margin;
  };
  const auto side = estimate_ratio(middle, own, Looks::any_number);
  const bool has_enough = side.trials >= thresholds::least_trials_to_settle;
  const double threshold = question.run.recipe.judging.threshold;
  const double tolerance = tolerance_of(question.run, symptom, ends);
  if (has_enough && lies_beyond(good, bad_is_higher, tolerance, thresholds::least_gap_from_good) &&
      lies_beyond(bad, !bad_is_higher, threshold, thresholds::least_gap_from_bad))
    return {if_between, true};
  if (const auto from_good = estimate_ratio(good, own, Looks::any_number);
      has_enough && tolerance > threshold && from_good.is_within(tolerance))
    return {Likeness::good, true};
  return {side.rose == bad_is_higher ? Likeness::bad : Likeness::good,
          has_enough && side.p <= thresholds::bisection_alpha};
}

bool both_ends_always_fail(const Run& run) {
  return std::ranges::all_of(first_of(run.screened, 2), [](const StoredCell& cell) {
    return !cell.trials.empty() && cell.count(TrialVerdict::pass) == 0;
  });
}

std::optional<std::string> why_unusable(const StoredCell& cell) {
  if (cell.error) return cell.error;
  if (cell.trials.empty() || std::ranges::any_of(cell.trials, tells_something)) return std::nullopt;
  const auto& evidence = cell.trials.back().evidence;
  return evidence.empty() ? "" : evidence.front().text;
}

}  // namespace aorta
