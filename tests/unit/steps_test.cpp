#include "core/model/steps.hpp"

#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

std::vector<double> steps_after(std::vector<double> steps, std::size_t count, double usual = 10) {
  steps.resize(count, usual);
  return steps;
}

}  // namespace

TEST_CASE("The warm-up is the slow steps at the start") {
  CHECK(find_steady_steps(steps_after({}, 1)).warmup == 0);
  CHECK(find_steady_steps(steps_after({900}, 2)).warmup == 1);
  CHECK(find_steady_steps(steps_after({}, 40)).warmup == 0);
  CHECK(find_steady_steps(steps_after({9000, 70, 14, 12}, 40)).warmup == 4);
  CHECK(find_steady_steps(steps_after({600, 10, 3000}, 40)).warmup == 3);
  CHECK(find_steady_steps(steps_after({1, 2}, 40)).warmup == 0);
  CHECK(find_steady_steps(steps_after(std::vector<double>(24, 30), 40)).mean_ms == 10);
}

TEST_CASE("Slow steps that come back stay in, the first of them too") {
  auto steps = steps_after({}, 40);
  for (std::size_t at = 0; at < steps.size(); at += 10) steps[at] = 110;
  CHECK(find_steady_steps(steps).mean_ms == 20);
  steps[0] = 5000;
  CHECK(find_steady_steps(steps).warmup == 1);
  auto once = steps_after({}, 40);
  once[30] = 410;
  CHECK(find_steady_steps(once).mean_ms == 20);
}

TEST_CASE("Each rank has its warm-up, whether their lines are mixed or follow each other") {
  auto apart = steps_after({900}, 40);
  apart[20] = 950;
  CHECK(find_steady_steps(apart, 2).mean_ms == 10);
  CHECK(find_steady_steps(steps_after({900, 950}, 40), 2).mean_ms == 10);
}

TEST_CASE("Whatever the warm-up and the noise, the steady mean is that of the steps after it") {
  Dice dice(21);
  std::normal_distribution<double> noise(0, 0.03);
  for (int round = 0; round < 500; ++round) {
    const auto warmup = dice.below(4);
    std::vector<double> steps(20 + dice.below(200));
    double sum = 0;
    for (std::size_t at = 0; at < steps.size(); ++at) {
      steps[at] = 10 * std::exp(noise(dice.engine())) * (at < warmup ? static_cast<double>(2 + dice.below(500)) : 1);
      sum += at < warmup ? 0 : steps[at];
    }
    const auto steady = find_steady_steps(steps);
    REQUIRE(steady.warmup >= warmup);
    REQUIRE(is_near(steady.mean_ms, sum / static_cast<double>(steps.size() - warmup), 0.01));
  }
}

}  // namespace aorta
