#include "core/judge/best.hpp"

#include <algorithm>

#include "core/judge/comparisons.hpp"
#include "core/judge/eligibility.hpp"
#include "core/judge/slow_trials.hpp"
#include "core/judge/wording.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {

namespace {

struct Contender {
  std::size_t cell;
  Samples samples;
  double value;
};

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
    const auto& cell = run_.cells[winner->cell].cell;
    Best best{cell.name, cell.params, ties_of(*winner)};
    best.command = typed_command(cell.env, cell.whole_command());
    if (!cell.service.empty()) best.command = typed_command(cell.env, cell.service);
    for (const auto* hook : {&cell.prepare, &cell.setup}) {
      if (!hook->empty() && (cell.service.empty() || hook == &cell.setup))
        best.command = text_of("{} && {}", typed_command(cell.env, *hook), best.command);
    }
    best.text =
        text_of("Best: {}, with {} {}{}", cell.name, noun_of(metric_), figure(*winner), against_baseline(*winner));
    if (best.tied_with.empty()) {
      best.text += ".";
    } else if (best.tied_with.size() > 1 && best.tied_with.size() + 1 == run_.cells.size()) {
      best.text += ", but it cannot be told from any other cell.";
    } else {
      best.text += text_of(", but it cannot be told from {}.", list_words(best.tied_with, 5));
    }
    if (const auto& doubtful = judgement_.cells[winner->cell].requirements.doubtful; !doubtful.empty())
      best.text += text_of(" It meets {} only within the noise.", list_words(doubtful, 3));
    if (const auto failures = describe_failures(*winner); !failures.empty()) best.text += text_of(" It {}.", failures);
    const auto& first = ranked_.front();
    if (const auto flaw = &first != winner ? describe_flaw(first) : ""; !flaw.empty())
      best.text += text_of(" {} shows {}, but {}.", run_.cells[first.cell].cell.name, figure(first), flaw);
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
    return eligibility_of(contender).flaw == Flaw::none && run_.cells[contender.cell].cell.stopped != Stop::dropped;
  }

  double unclean_share(const Contender& contender) const { return unclean_trials(run_.cells[contender.cell]).share(); }

  // The first by the objective, unless it may fail more often than another. It then stays tied with the one that is
  // named. Of cells that are tied anyway, one that failed less is named.
  const Contender* choose_winner() const {
    auto winner = std::ranges::find_if(
        ranked_, [&](const Contender& each) { return is_in_the_running(each) && !eligibility_of(each).may_fail_more; });
    if (winner == ranked_.end())
      winner = std::ranges::find_if(ranked_, [&](const Contender& each) { return is_in_the_running(each); });
    if (winner == ranked_.end()) return nullptr;
    const auto ties = unclean_share(*winner) > 0 ? ties_of(*winner) : Strings();
    const auto cleaner = std::ranges::find_if(ranked_, [&](const Contender& each) {
      return contains(ties, run_.cells[each.cell].cell.name) && unclean_share(each) < unclean_share(*winner);
    });
    return &*(cleaner != ranked_.end() ? cleaner : winner);
  }

  // Empty unless it did not pass as often as another cell, and that is no flaw.
  std::string describe_failures(const Contender& contender) const {
    const auto& cleanest = run_.cells[eligibility_of(contender).cleanest];
    const auto own = unclean_trials(run_.cells[contender.cell]);
    const auto fewest = unclean_trials(cleanest);
    if (own.share() <= fewest.share()) return "";
    return text_of("passed {} of {} against {} of {} in {}, which could be chance", own.trials - own.events,
                   count_of(own.trials, "trial"), fewest.trials - fewest.events, fewest.trials, cleanest.cell.name);
  }

  // To follow "but". Empty if there is nothing to say, as of a cell that lost a race.
  std::string describe_flaw(const Contender& contender) const {
    const auto& cell = run_.cells[contender.cell];
    const auto& judged = judgement_.cells[contender.cell];
    switch (judged.eligibility.flaw) {
      case Flaw::requirement: return "it breaks " + list_words(judged.requirements.broken, 3);
      case Flaw::less_work: return describe_shortfall(or_none(judged.eligibility.shortfall));
      case Flaw::not_finite: return "it gave NaN or infinity in some trials";
      case Flaw::failures:
        return text_of("only {} of its {} passed", cell.count(TrialVerdict::pass),
                       count_of(cell.trials.size(), "trial"));
      case Flaw::cut_recording: return "its recordings are cut short";
      case Flaw::slow_trials: return "that hides its slow trials";
      case Flaw::carry_over: return "it owes that to the order of the trials";
      case Flaw::gate:
        return text_of("it trips the gate '{}'",
                       std::ranges::find(judged.gates, GateStatus::tripped, &GateResult::status)->gate);
      case Flaw::none: break;
    }
    const auto failures = describe_failures(contender);
    return failures.empty() ? "" : "it " + failures;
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
    const auto rejected = holm_rejections(p_values, family_alpha);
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

  std::string figure(const Contender& contender) const {
    return significant(contender.value) + (metric_.unit.empty() ? "" : " " + metric_.unit);
  }

  std::string against_baseline(const Contender& winner) const {
    const auto baseline = run_.cells[winner.cell].baseline;
    const auto* compared = with_baseline(winner);
    if (!baseline) return " (the baseline)";
    if (compared == nullptr || !compared->estimate.ratio) return "";
    return text_of(" ({} against {})", change_text(compared->estimate.ratio, {}, {}), run_.cells[*baseline].cell.name);
  }

  const Run& run_;
  const Judgement& judgement_;
  std::uint32_t objective_;
  const MetricInfo& metric_;
  std::vector<Contender> ranked_;
};

}  // namespace

std::optional<Best> find_best(const Run& run, const Judgement& judgement) {
  const auto baselines = std::ranges::count_if(run.cells, [](const StoredCell& cell) { return !cell.baseline; });
  if (!judgement.objective || run.recipe.steering.bisect || run.cells.size() < 2 || baselines > 1) return std::nullopt;
  const auto is_repeated = [](const StoredCell& cell) { return cell.trials.size() > 1; };
  if (run.kind != RunKind::sweep && std::ranges::none_of(run.cells, is_repeated)) return std::nullopt;
  return Contest(run, judgement, *judgement.objective).best();
}

}  // namespace aorta
