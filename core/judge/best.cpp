#include "core/judge/best.hpp"

#include <algorithm>

#include "core/judge/comparisons.hpp"
#include "core/judge/wording.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {

namespace {

struct Contender {
  std::size_t cell;
  Samples samples;
  double value;
  std::optional<std::string> flaw{};  // why it cannot be the best; empty if that is no news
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
    note_flaws();
  }

  std::optional<Best> best() const {
    const auto winner = std::ranges::find_if(ranked_, [](const Contender& each) { return !each.flaw; });
    if (winner == ranked_.end()) return std::nullopt;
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
    if (const auto& first = ranked_.front(); first.flaw && !first.flaw->empty())
      best.text += text_of(" {} shows {}, but {}.", run_.cells[first.cell].cell.name, figure(first), *first.flaw);
    return best;
  }

 private:
  const Comparison* with_baseline(const Contender& contender) const {
    return find_comparison(judgement_.cells[contender.cell].comparisons, objective_);
  }

  bool has_lost_the_race(const Contender& contender) const {
    return run_.cells[contender.cell].cell.stopped == Stop::dropped;
  }

  void note_flaws() {
    double least_unclean = 1;
    for (const auto& each : ranked_) {
      if (judgement_.cells[each.cell].requirements.broken.empty() && !has_lost_the_race(each))
        least_unclean = std::min(least_unclean, run_.cells[each.cell].unclean_share());
    }
    for (auto& each : ranked_) {
      const auto& cell = run_.cells[each.cell];
      const auto* compared = with_baseline(each);
      if (const auto& broken = judgement_.cells[each.cell].requirements.broken; !broken.empty()) {
        each.flaw = "it breaks " + list_words(broken, 3);
      } else if (cell.unclean_share() > least_unclean) {
        each.flaw =
            text_of("only {} of its {} passed", cell.count(TrialVerdict::pass), count_of(cell.trials.size(), "trial"));
      } else if (follows_from_kernels(metric_) && cell.lacks_records()) {
        each.flaw = "its recordings are cut short";
      } else if (compared != nullptr && compared->of_candidate == Bias::slow_trials) {
        each.flaw = "that hides its slow trials";
      } else if (has_lost_the_race(each)) {
        each.flaw = "";
      }
    }
  }

  // The true best is left out only if another beats it significantly, so one test for each rival is enough.
  Strings ties_of(const Contender& winner) const {
    std::vector<const Contender*> rivals;
    std::vector<Estimate> estimates;
    std::vector<double> p_values;
    for (const auto& each : ranked_) {
      if (each.flaw || &each == &winner) continue;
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
