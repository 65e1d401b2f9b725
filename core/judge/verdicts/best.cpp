#include "core/judge/verdicts/best.hpp"

#include <algorithm>

#include "core/judge/statistics/slow_trials.hpp"
#include "core/judge/thresholds.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "core/judge/verdicts/eligibility.hpp"
#include "core/judge/verdicts/ranking.hpp"

namespace aorta {

namespace {

struct Contender {
  std::size_t cell;
  Samples samples;
  double value;
};

// The cells that gave the objective, in its order. The first is not simply the best: it may have a flaw, or have been
// lucky.
class Contest {
 public:
  Contest(const Run& run, const Judgement& judgement, std::uint32_t objective)
      : run_(run), judgement_(judgement), objective_(objective), metric_(run.metrics[objective]) {
    for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
      auto samples = metric_samples(run.cells[cell], objective);
      if (samples.empty()) continue;
      const double value = estimate_centre(samples).value;
      ranked_.push_back({cell, std::move(samples), value});
    }
    std::ranges::stable_sort(ranked_, {}, [&](const Contender& each) { return as_cost(each.value, metric_.better); });
  }

  std::optional<Best> best() const {
    const auto* winner = choose_winner();
    if (winner == nullptr) return std::nullopt;
    const auto& cell = run_.cells[winner->cell];
    Best best{.cell = cell.cell.name,
              .metric = metric_,
              .value = winner->value,
              .tied_with = ties_of(*winner),
              .doubtful_requirements = judgement_.cells[winner->cell].requirements.doubtful,
              .failures = chance_failures(*winner)};
    if (cell.baseline) best.baseline = run_.cells[*cell.baseline].cell.name;
    if (const auto* compared = with_baseline(*winner)) best.ratio = compared->estimate.ratio;
    if (winner != &ranked_.front()) best.passed_over = why_passed_over(ranked_.front());
    return best;
  }

 private:
  const Comparison* with_baseline(const Contender& contender) const {
    return find_comparison(judgement_.cells[contender.cell].comparisons, objective_);
  }

  const Eligibility& eligibility_of(const Contender& contender) const {
    return judgement_.cells[contender.cell].eligibility;
  }

  bool is_in_the_running(const Contender& contender) const {
    return eligibility_of(contender).can_win() && run_.cells[contender.cell].cell.stopped != Stop::dropped;
  }

  double unclean_share(const Contender& contender) const { return unclean_trials(run_.cells[contender.cell]).share(); }

  // The first by the objective, unless it may fail more often than another. It then stays tied with the one that is
  // named. Of cells that are tied anyway, one that failed less is named.
  const Contender* choose_winner() const {
    auto winner = std::ranges::find_if(
        ranked_, [&](const Contender& each) { return is_in_the_running(each) && eligibility_of(each).is_sound(); });
    if (winner == ranked_.end())
      winner = std::ranges::find_if(ranked_, [&](const Contender& each) { return is_in_the_running(each); });
    if (winner == ranked_.end()) return nullptr;
    const auto ties = unclean_share(*winner) > 0 ? ties_of(*winner) : Strings();
    const auto cleaner = std::ranges::find_if(ranked_, [&](const Contender& each) {
      return contains(ties, run_.cells[each.cell].cell.name) && unclean_share(each) < unclean_share(*winner);
    });
    return &*(cleaner != ranked_.end() ? cleaner : winner);
  }

  Incidence passed_trials(std::size_t cell) const {
    return {run_.cells[cell].count(TrialVerdict::pass), run_.cells[cell].trials.size()};
  }

  std::optional<ChanceFailures> chance_failures(const Contender& contender) const {
    const auto cleanest = eligibility_of(contender).cleanest;
    if (!passed_trials(cleanest).is_above(passed_trials(contender.cell))) return std::nullopt;
    return ChanceFailures{passed_trials(contender.cell), run_.cells[cleanest].cell.name, passed_trials(cleanest)};
  }

  // Nothing if there is nothing to hold against it, as with a cell that lost a race.
  std::optional<PassedOver> why_passed_over(const Contender& contender) const {
    const auto& judged = judgement_.cells[contender.cell];
    PassedOver passed_over{.cell = run_.cells[contender.cell].cell.name,
                           .value = contender.value,
                           .flaw = judged.eligibility.flaw,
                           .passed = passed_trials(contender.cell),
                           .broken_requirements = judged.requirements.broken,
                           .shortfall = judged.eligibility.shortfall};
    const auto tripped = std::ranges::find(judged.gates, GateStatus::tripped, &GateResult::status);
    if (tripped != judged.gates.end()) passed_over.gate = tripped->rule;
    if (!judged.eligibility.can_win()) return passed_over;
    passed_over.failures = chance_failures(contender);
    return passed_over.failures ? std::optional(passed_over) : std::nullopt;
  }

  // The true best is left out only if another beats it significantly, so one test for each rival is enough.
  Strings ties_of(const Contender& winner) const {
    std::vector<const Contender*> rivals;
    std::vector<Estimate> estimates;
    std::vector<double> p_values;
    for (const auto& each : ranked_) {
      if (!is_in_the_running(each) || &each == &winner) continue;
      rivals.push_back(&each);
      p_values.push_back(estimates.emplace_back(estimate_ratio(winner.samples, each.samples, run_.looks())).p);
    }
    const auto rejected = holm_rejections(p_values, thresholds::family_alpha);
    Strings ties;
    for (std::size_t at = 0; at < rivals.size(); ++at) {
      if (!is_beaten(winner, *rivals[at], estimates[at], rejected[at]))
        ties.push_back(run_.cells[rivals[at]->cell].cell.name);
    }
    return ties;
  }

  bool is_beaten(const Contender& winner, const Contender& rival, const Estimate& estimate, bool significant) const {
    // Where one of the two is the baseline, the answer must be that of the conclusion.
    if (run_.cells[winner.cell].baseline == rival.cell) return with_baseline(winner)->verdict == Verdict::better;
    if (run_.cells[rival.cell].baseline == winner.cell) return with_baseline(rival)->verdict == Verdict::worse;
    const auto slow_trials_of = [&](const Contender& each) {
      return find_slow_trials(each.samples, metric_.better, run_.recipe.judging.threshold);
    };
    if (run_.looks() == Looks::any_number && may_be_often_slow(slow_trials_of(winner), slow_trials_of(rival), 0))
      return false;
    return significant && !estimate.is_within(run_.recipe.judging.threshold) &&
           estimate.rose == (metric_.better == Direction::lower);
  }

  const Run& run_;
  const Judgement& judgement_;
  std::uint32_t objective_;
  const MetricInfo& metric_;
  std::vector<Contender> ranked_;
};

}  // namespace

std::optional<Best> find_best(const Run& run, const Judgement& judgement) {
  if (!have_a_common_order(run, judgement) || run.cells.size() < 2) return std::nullopt;
  const auto is_repeated = [](const StoredCell& cell) { return cell.trials.size() > 1; };
  if (run.kind != RunKind::sweep && std::ranges::none_of(run.cells, is_repeated)) return std::nullopt;
  return Contest(run, judgement, *judgement.objective).best();
}

}  // namespace aorta
