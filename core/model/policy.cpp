#include "core/model/policy.hpp"

#include "support/fields.hpp"

namespace aorta {

void RoundSpan::fields(Fields& field) {
  field.item(from);
  field.item(to);
}

bool CellHistory::has(std::int64_t index) const {
  return std::ranges::any_of(trials_, [&](const auto& trials) { return trials.contains(index); });
}

std::size_t CellHistory::size() const {
  std::size_t count = 0;
  for (const auto& trials : trials_) count += trials.size();
  return count;
}

std::int64_t CellHistory::missing_below(std::int64_t limit) const {
  if (limit <= assigned.from) return 0;
  auto missing = limit - assigned.from;
  for (const auto& trials : trials_) {
    missing -= std::ssize(trials) - std::distance(trials.begin(), trials.lower_bound(assigned.from)) -
               std::distance(trials.lower_bound(limit), trials.end());
  }
  return missing;
}

}  // namespace aorta
