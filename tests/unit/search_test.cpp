// Whole searches of made-up spaces.
#include <algorithm>
#include <limits>
#include <set>
#include "core/sweep/search/suggest.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

using CostOfPoint = std::function<std::optional<double>(const Point&)>;

Dimension one_up_to(std::uint32_t size) {
  Dimension dimension{size, {}};
  for (std::uint32_t number = 1; number <= size; ++number) dimension.numbers.push_back(number);
  return dimension;
}

bool allows_every_point(const Point&) { return true; }

// Seven numbers and two unordered choices.
Space billion_settings() {
  Space space{std::vector(7, one_up_to(10)), allows_every_point};
  space.dimensions.resize(9, {10, {}});
  return space;
}

// 1 at best.
double bowl_cost(const Point& point) {
  const Point best{6, 5, 2, 7, 3, 8, 1};
  double cost = 1;
  for (std::size_t at = 0; at < best.size(); ++at)
    cost += std::pow((static_cast<double>(point[at]) - best[at]) / 4, 2) / static_cast<double>(at + 1);
  return cost * (point[7] % 3 == 1 ? 1 : 1.3);
}

// Every search checks that no point is forbidden or repeated.
std::vector<Evaluated> search_space(const Space& space, const CostOfPoint& cost_of, std::size_t evaluations,
                                    std::size_t batch = 1, std::uint64_t seed = 1) {
  std::vector<Evaluated> evaluated;
  std::set<Point> seen;
  while (evaluated.size() < evaluations) {
    const auto points = suggest_points(space, evaluated, batch, seed);
    REQUIRE(points.size() <= batch);
    for (const auto& point : points) {
      REQUIRE(std::ranges::equal(point, space.dimensions, std::less(), {}, &Dimension::size));
      REQUIRE(space.allows(point));
      REQUIRE(seen.insert(point).second);
      evaluated.push_back({point, cost_of(point)});
    }
    if (points.size() < batch) break;
  }
  return evaluated;
}

const Point& cheapest_point(const std::vector<Evaluated>& evaluated) {
  return std::ranges::min_element(evaluated, {}, [](const Evaluated& one) { return one.cost.value_or(1e300); })->point;
}

Point any_point_of(const Space& space, Dice& dice) {
  Point point;
  for (const auto& dimension : space.dimensions)
    point.push_back(static_cast<std::uint32_t>(dice.below(dimension.size)));
  return point;
}

}  // namespace

TEST_CASE("a search visits each allowed point of a small space once, whatever the costs") {
  const Space space{{{5, {64, -1, 0, 0.5, 64}}, {3, {}}, {1, {7}}, one_up_to(4)},
                    [](const Point& point) { return (point[0] + point[3]) % 2 == 0; }};
  const std::vector<CostOfPoint> costs{
      [](const Point& point) { return -1e300 * point[0] + point[1]; },
      [](const Point&) { return 0.0; },
      [](const Point&) { return std::nullopt; },
      [](const Point& point) { return point[1] == 0 ? std::numeric_limits<double>::quiet_NaN() : point[3]; },
  };
  for (const auto& cost_of : costs)
    for (const std::size_t batch : {1U, 7U, 1000U}) {
      const auto evaluated = search_space(space, cost_of, 1000, batch);
      CHECK(evaluated.size() == 30);
      CHECK(suggest_points(space, evaluated, 3, 1).empty());
    }
}

TEST_CASE("a search finds the few allowed points among many") {
  const Space space{std::vector(3, one_up_to(50)),
                    [](const Point& point) { return (point[0] * 2500 + point[1] * 50 + point[2]) % 10'007 == 9; }};
  const auto cost_of = [](const Point& point) { return point[0]; };
  CHECK(search_space(space, cost_of, 100).size() == 13);
}

TEST_CASE("a search copes with spaces of one point or none") {
  CHECK(suggest_points({{}, allows_every_point}, {}, 2, 1) == std::vector<Point>{Point{}});
  CHECK(suggest_points({{{1, {}}}, allows_every_point}, {}, 2, 1) == std::vector<Point>{Point{0}});
  CHECK(suggest_points({{{3, {}}, {0, {}}}, allows_every_point}, {}, 2, 1).empty());
  CHECK(suggest_points(billion_settings(), {}, 0, 1).empty());
}

TEST_CASE("a search depends on its seed and its past alone") {
  const auto space = billion_settings();
  auto evaluated = search_space(space, bowl_cost, 20, 1, 5);
  while (!evaluated.empty()) {
    const auto next = evaluated.back().point;
    evaluated.pop_back();
    CHECK(suggest_points(space, evaluated, 1, 5) == std::vector<Point>{next});
  }
  CHECK(suggest_points(space, {}, 1, 5) != suggest_points(space, {}, 1, 6));
}

TEST_CASE("a search beats random draws among a billion noisy settings, also in batches") {
  const auto space = billion_settings();
  for (const unsigned batch : {1U, 8U}) {
    Dice dice(batch);
    const auto noisy = [&](const Point& point) {
      return bowl_cost(point) * (0.95 + 0.001 * static_cast<double>(dice.below(101)));
    };
    const double found = bowl_cost(cheapest_point(search_space(space, noisy, 80, batch, batch)));
    int random_wins = 0;
    for (int draw = 0; draw < 8000; ++draw) random_wins += bowl_cost(any_point_of(space, dice)) <= found ? 1 : 0;
    // Of 8,000 draws, some 100 would match the best of 80.
    CHECK(random_wins < 10);
  }
}

TEST_CASE("a search learns where settings fail, and finds the best beside them") {
  const auto cost_of = [](const Point& point) -> std::optional<double> {
    if (point[0] > 6 || point[7] % 3 == 2) return std::nullopt;
    return bowl_cost(point);
  };
  const auto evaluated = search_space(billion_settings(), cost_of, 80);
  // Half of the space fails.
  CHECK(std::ranges::count_if(evaluated, [](const Evaluated& one) { return !one.cost; }) < 27);
  CHECK(bowl_cost(cheapest_point(evaluated)) < 1.2);
}

TEST_CASE("a search keeps to constraints that allow one point in ten thousand") {
  auto space = billion_settings();
  space.allows = [](const Point& point) {
    return point[0] == (point[1] + 1) % 10 && point[2] + point[3] == 9 && point[4] == (point[5] + 5) % 10 &&
           point[6] == point[7];
  };
  const auto evaluated = search_space(space, bowl_cost, 60, 2);
  CHECK(evaluated.size() == 60);
  CHECK(bowl_cost(cheapest_point(evaluated)) < 1.2);
}

TEST_CASE("a search follows the numbers of a long, unsorted dimension, and their roundness") {
  Space space{{one_up_to(20'000), {4, {}}}, allows_every_point};
  auto& numbers = space.dimensions[0].numbers;
  Dice dice(3);
  for (auto left = numbers.size(); left > 1; --left) std::swap(numbers[left - 1], numbers[dice.below(left)]);
  const auto cost_of = [&](const Point& point) {
    const double number = numbers[point[0]];
    return std::pow(std::log(number / 768), 2) + (std::fmod(number, 64) == 0 ? 0 : 0.5) + 0.1 * point[1];
  };
  CHECK(cost_of(cheapest_point(search_space(space, cost_of, 50))) < 0.05);
}

TEST_CASE("a search goes on after ten thousand evaluations") {
  const auto space = billion_settings();
  Dice dice(4);
  std::vector<Evaluated> evaluated;
  for (int draw = 0; draw < 10'000; ++draw) {
    const auto point = any_point_of(space, dice);
    evaluated.push_back({point, point[0] > 7 ? std::nullopt : std::optional(bowl_cost(point))});
  }
  const auto points = suggest_points(space, evaluated, 100, 1);
  REQUIRE(std::set(points.begin(), points.end()).size() == 100);
  CHECK(bowl_cost(std::ranges::min(points, {}, bowl_cost)) < bowl_cost(cheapest_point(evaluated)));
}

TEST_CASE("an allowed point is found if there is one") {
  const Point only{17, 99, 3};
  CHECK(find_allowed_point({std::vector(3, one_up_to(100)), [&](const Point& point) { return point == only; }}) ==
        only);
  CHECK_FALSE(find_allowed_point({std::vector(3, one_up_to(10)), [](const Point&) { return false; }}));
  CHECK_FALSE(find_allowed_point({{{0, {}}}, allows_every_point}));

  auto huge = billion_settings();
  huge.allows = [](const Point&) { return false; };
  CHECK_FALSE(find_allowed_point(huge));
  huge.allows = [](const Point& point) { return *std::max_element(point.begin(), point.begin() + 7) == 0; };
  const auto found = find_allowed_point(huge);
  REQUIRE(found);
  CHECK(huge.allows(*found));
}

}  // namespace aorta
