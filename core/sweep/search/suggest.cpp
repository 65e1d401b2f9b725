#include "core/sweep/search/suggest.hpp"

#include <algorithm>
#include <utility>

#include "core/sweep/search/candidates.hpp"
#include "core/sweep/search/evidence.hpp"
#include "core/sweep/search/expected_improvement.hpp"

namespace aorta {
namespace {

constexpr std::size_t evaluations_before_modelling = 10;
constexpr std::size_t successes_before_modelling = 3;
// Each one slows the next; the rest of a larger batch is scattered.
constexpr std::size_t most_modelled_in_a_batch = 64;

// The few most promising of the points that it has been shown, best first.
class PromisingPoints {
 public:
  explicit PromisingPoints(const ExpectedImprovement& model) : model_(model) {}

  const std::vector<Point>& points() const { return points_; }

  void consider(const std::vector<Point>& offers) {
    const auto improvements = model_.improvements_at(offers);
    for (std::size_t at = 0; at < offers.size(); ++at) {
      const auto place =
          std::ranges::upper_bound(improvements_, improvements[at], std::greater()) - improvements_.begin();
      if (place == room) continue;
      improvements_.insert(improvements_.begin() + place, improvements[at]);
      points_.insert(points_.begin() + place, offers[at]);
      if (std::ssize(points_) <= room) continue;
      improvements_.pop_back();
      points_.pop_back();
    }
  }

 private:
  static constexpr std::ptrdiff_t room = 5;
  const ExpectedImprovement& model_;
  std::vector<Point> points_;
  std::vector<double> improvements_;
};

// Looks everywhere and around the best so far, then climbs. The tries add up to some 10 ms of `allows`.
std::optional<Point> most_promising_point(CandidateFinder& finder, const ExpectedImprovement& model,
                                          std::span<const Point> best_first) {
  PromisingPoints promising(model);
  promising.consider(finder.anywhere(100, 1500));
  promising.consider(finder.near(best_first.first(1), 1, 60, 300));
  promising.consider(finder.near(best_first.first(std::min<std::size_t>(best_first.size(), 8)), 1, 80, 1000));
  for (int climb = 0; climb < 3; ++climb) promising.consider(finder.near(promising.points(), 1, 50, 600));
  if (promising.points().empty()) return std::nullopt;
  return promising.points().front();
}

// Where allowed points are rare, they are sooner found a few changes away from known ones.
std::optional<Point> scattered_point(CandidateFinder& finder, std::span<const Point> known) {
  auto found = finder.anywhere(1, 5000);
  if (found.empty()) found = finder.near(known, 3, 1, 2000);
  return found.empty() ? finder.hunt() : std::move(found.front());
}

bool lacks_values(const Space& space) {
  return std::ranges::any_of(space.dimensions, [](const Dimension& dimension) { return dimension.size == 0; });
}

}  // namespace

std::vector<Point> suggest_points(const Space& space, const std::vector<Evaluated>& evaluated, std::size_t count,
                                  std::uint64_t seed) {
  if (count == 0 || lacks_values(space)) return {};
  // One seed serves a whole search, and each choice needs draws of its own.
  std::mt19937_64 random(std::mt19937_64{seed}() + evaluated.size());
  const std::vector<ValueScale> scales(space.dimensions.begin(), space.dimensions.end());
  CandidateFinder finder(space, scales, random());
  for (const auto& one : evaluated) finder.take(one.point);

  const auto evidence = gather_search_evidence(evaluated, random);
  std::optional<ExpectedImprovement> model;
  if (evaluated.size() >= evaluations_before_modelling && evidence.successes.size() >= successes_before_modelling)
    model.emplace(scales, evidence);

  auto known = evidence.successes.empty() ? evidence.failures : evidence.successes;
  std::vector<Point> batch;
  while (batch.size() < count) {
    if (batch.size() == most_modelled_in_a_batch) model.reset();
    auto point = model ? most_promising_point(finder, *model, evidence.successes) : std::nullopt;
    if (!point) point = scattered_point(finder, known);
    if (!point) break;
    finder.take(*point);
    finder.forget_offers();
    if (model) model->assume_measured(*point);
    known.push_back(*point);
    batch.push_back(std::move(*point));
  }
  return batch;
}

std::optional<Point> find_allowed_point(const Space& space) {
  if (lacks_values(space)) return std::nullopt;
  const std::vector<ValueScale> scales(space.dimensions.begin(), space.dimensions.end());
  return CandidateFinder(space, scales, 0).hunt();
}

}  // namespace aorta
