#include "core/sweep/search/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/judge/statistics/distributions.hpp"

namespace aorta {
namespace {

using EvaluatedList = std::vector<const Evaluated*>;

double cost_of_success(const Evaluated* success) { return *success->cost; }

// Keeps the first `spared`. Half of the remaining room goes to the latest, lest the search return to where it has just
// been, and half to a random few.
void thin_evaluated(EvaluatedList& list, std::size_t spared, std::size_t room, std::mt19937_64& random) {
  if (list.size() <= room) return;
  std::ranges::sort(std::span(list).subspan(spared), std::greater());
  for (auto at = (spared + room) / 2; at < room; ++at) std::swap(list[at], list[at + random() % (list.size() - at)]);
  list.resize(room);
}

}  // namespace

SearchEvidence gather_search_evidence(std::span<const Evaluated> evaluated, std::mt19937_64& random) {
  EvaluatedList successes;
  EvaluatedList failures;
  for (const auto& one : evaluated) (one.cost && std::isfinite(*one.cost) ? successes : failures).push_back(&one);
  std::ranges::stable_sort(successes, {}, cost_of_success);
  thin_evaluated(successes, SearchEvidence::most_successes / 2, SearchEvidence::most_successes, random);
  std::ranges::stable_sort(successes, {}, cost_of_success);
  thin_evaluated(failures, 0, SearchEvidence::most_failures, random);

  SearchEvidence evidence;
  for (const auto* success : successes) {
    const auto ties = std::ranges::equal_range(successes, *success->cost, {}, cost_of_success);
    const auto middle = static_cast<double>(ties.begin() - successes.begin()) + static_cast<double>(ties.size()) / 2;
    evidence.successes.push_back(success->point);
    evidence.scores.push_back(standard_normal_quantile(middle / static_cast<double>(successes.size())));
  }
  for (const auto* failure : failures) evidence.failures.push_back(failure->point);
  return evidence;
}

}  // namespace aorta
