#include "core/explain/pricing.hpp"
#include <boost/math/tools/minima.hpp>

#include "support/parallel.hpp"

namespace aorta {
namespace {

// In fitting the profiler's cost to a timed step, a miss of the first size weighs like a change of the second.
constexpr double miss_of_the_step = 0.01;
constexpr double change_of_the_cost = 0.15;
// A timed step that is further than this from any replay is not the same kind of step.
constexpr double most_miss_scaled = 1.5;
// How far the estimate of the profiler's cost may be off, if nothing was timed.
constexpr double doubt_of_the_cost = 0.25;
// A general remedy goes first only if it gains this many times as much as any particular fix.
constexpr double lead_of_a_general_remedy = 2;
constexpr std::size_t most_findings = 8;
constexpr std::size_t most_proposals = 40;

// What `replay` gives for each case, on several cores.
template <typename Case, typename Replay>
std::vector<double> replay_each(const std::vector<Case>& cases, const Replay& replay) {
  // Each thread has its own copy of the alterations.
  constexpr std::size_t most_threads = 4;
  std::vector<double> results(cases.size());
  std::vector<Task> tasks;
  for (std::size_t at = 0; at < cases.size(); ++at) tasks.emplace_back([&, at] { results[at] = replay(cases[at]); });
  run_in_parallel(std::move(tasks), std::min(most_threads, reader_thread_count()));
  return results;
}

}  // namespace

Pricer::Pricer(const Scripts& scripts, double bare_step_ns) : scripts_(scripts), none_(no_alterations(scripts)) {
  if (bare_step_ns > 0) {
    const auto badness = [&](double factor) {
      return std::hypot((step_with(none_, factor) / bare_step_ns - 1) / miss_of_the_step,
                        (factor - 1) / change_of_the_cost);
    };
    const double factor = boost::math::tools::brent_find_minima(badness, 0.2, 2.5, 7).first;
    const double scale = bare_step_ns / step_with(none_, factor);
    is_measured_ = scale < most_miss_scaled && scale > 1 / most_miss_scaled;
    if (is_measured_) std::tie(factor_, scale_) = std::pair(factor, scale);
  }
  step_ns_ = step_with(none_, factor_);
}

Alterations Pricer::with(Alterations alterations, const Proposal& proposal, double doubt) {
  for (auto [rank, action, alteration] : proposal.changes) {
    if (alteration.kept < 1)
      alteration.kept = std::min((1 + alteration.kept) / 2, alteration.kept * static_cast<float>(doubt));
    alterations[rank][action].combine(alteration);
  }
  return alterations;
}

// No fix gains more than the time that it takes out, unless it changes what waits for what.
bool Pricer::could_gain(const Proposal& proposal) const {
  double saved_ns = 0;
  for (const auto& [rank, index, alteration] : proposal.changes) {
    const auto& action = scripts_.ranks[rank].actions[index];
    if (action.kind == Action::Kind::wait || alteration.is_aside || alteration.is_in_a_graph) return true;
    saved_ns += action.ns * (1 - alteration.kept);
  }
  return saved_ns / scripts_.steps > proposal.least_share * step_ns_ / 20;
}

void Pricer::price_alone(Proposal& proposal, const Alterations& base, double base_ns) const {
  auto& finding = proposal.finding;
  struct Assumption {
    double doubt;
    double factor;
  };
  std::vector<Assumption> assumptions{{1, factor_}};
  if (proposal.doubt != 1)
    assumptions.insert(assumptions.end(), {{proposal.doubt, factor_}, {1 / proposal.doubt, factor_}});
  if (!is_measured_) assumptions.insert(assumptions.end(), {{1, 1 - doubt_of_the_cost}, {1, 1 + doubt_of_the_cost}});
  const auto gains = replay_each(assumptions, [&](const Assumption& each) {
    const double before_ns = each.factor == factor_ ? base_ns : step_with(base, each.factor);
    return std::max(0.0, before_ns - step_with(with(base, proposal, each.doubt), each.factor));
  });
  finding.gain_ns = gains.front();
  finding.gain_low_ns = std::ranges::min(gains);
  finding.gain_high_ns = std::ranges::max(gains);
  // The host's times were estimated before the fit, and must be in the same terms as the gain beside them.
  const bool is_hosts = finding.kind == FindingKind::host_work || finding.kind == FindingKind::data_loading;
  if (is_hosts && is_measured_) finding.observed.time_ns = std::max(scale_ * finding.observed.time_ns, gains.front());
}

std::vector<Proposal> Pricer::choose(std::vector<Proposal> proposals) const {
  std::erase_if(proposals, [&](const Proposal& proposal) { return !could_gain(proposal); });
  std::ranges::stable_sort(proposals, std::greater(),
                           [](const Proposal& each) { return each.finding.observed.time_ns; });
  proposals.resize(std::min(proposals.size(), most_proposals));
  std::vector<Proposal> chosen;
  auto made = none_;
  for (double now_ns = step_ns_; chosen.size() < most_findings;) {
    const auto is_ready = [&](const Proposal& each) {
      return !each.follows ||
             std::ranges::any_of(chosen, [&](const Proposal& other) { return other.finding.kind == each.follows; });
    };
    const auto steps_ns = replay_each(proposals, [&](const Proposal& each) {
      return is_ready(each) ? step_with(with(made, each), factor_) : now_ns;
    });
    auto best = proposals.end();
    double best_merit = 0;
    for (auto each = proposals.begin(); each != proposals.end(); ++each) {
      const double after_ns = steps_ns[static_cast<std::size_t>(each - proposals.begin())];
      const double gain_ns = now_ns - each->finding.step_after_ns.emplace(after_ns);
      const double merit = gain_ns / (each->is_general ? lead_of_a_general_remedy : 1);
      if (gain_ns >= each->least_share * std::max(now_ns, step_ns_ / 2) && merit > best_merit)
        std::tie(best, best_merit) = std::pair(each, merit);
    }
    if (best == proposals.end()) break;
    // One that needs another first gains nothing by itself, so its gain is counted from there.
    price_alone(*best, best->follows ? made : none_, best->follows ? now_ns : step_ns_);
    made = with(std::move(made), *best);
    now_ns = best->finding.step_after_ns.value_or(now_ns);
    chosen.push_back(std::move(*best));
    proposals.erase(best);
  }
  return chosen;
}

}  // namespace aorta
