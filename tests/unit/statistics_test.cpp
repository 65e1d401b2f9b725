#include "core/judge/statistics/estimates.hpp"

#include "core/judge/causes/attribution.hpp"
#include "core/judge/statistics/distributions.hpp"
#include "core/judge/statistics/sequential.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

Samples samples_from(const std::vector<double>& values, std::size_t pairing = 1) {
  Samples samples;
  for (const double value : values) samples.push_back({std::ssize(samples), value, pairing});
  return samples;
}

}  // namespace

TEST_CASE("Distributions agree with published tables") {
  CHECK(is_near(critical_t(0.05, 9), 2.262157, 1e-6));
  CHECK(is_near(two_sided_p(3.169273, 10), 0.01, 1e-5));
  CHECK(is_near(rates_differ_p({1, 10}, {11, 14}), 0.002759456, 1e-6));
  CHECK(is_near(rate_interval({0, 10}).high, 0.277533, 1e-5));
  CHECK(is_near(rate_interval({5, 10}).low, 0.236593, 1e-5));
  CHECK(holm_rejections({0.04, 0.01, 0.03, 0.005}, 0.05) == std::vector{false, true, false, true});
}

TEST_CASE("Pairing cancels what rounds share") {
  const auto before = samples_from({100, 200, 300, 400});
  const std::vector<double> after{110, 221, 329, 440};
  CHECK(estimate_ratio(before, samples_from(after)).low > 1.09);
  CHECK(estimate_ratio(before, samples_from(after, 2)).low < 1);
  CHECK(!estimate_ratio(samples_from(after, 0), samples_from(after, 0)).paired);
}

TEST_CASE("One wild trial in ten hardly moves the estimate") {
  const auto estimate = estimate_ratio(samples_from({100, 101, 99, 100, 102, 98, 100, 101, 99, 100}),
                                       samples_from({110, 111, 109, 9000, 111, 109, 110, 112, 108, 110}));
  CHECK(is_near(estimate.ratio.value(), 1.1, 0.005));
  CHECK(estimate.high < 1.12);
}

TEST_CASE("A rise from a negative baseline is a ratio over 1") {
  const auto estimate = estimate_ratio(samples_from({-80, -81, -79}), samples_from({-20, -20.5, -19.5}));
  CHECK((is_near(estimate.ratio.value(), 1.75) && estimate.low > 1.7 && estimate.high < 1.8));
}

TEST_CASE("Which rounds count as spikes does not depend on which side had which value") {
  Dice dice(21);
  std::normal_distribution<double> noise(0, 0.02);
  const auto sizes_kept = [](const std::vector<double>& one, const std::vector<double>& other) {
    auto sizes = differences_without_spikes(one, other);
    for (double& size : sizes) size = std::abs(size);
    return sizes;
  };
  for (int attempt = 0; attempt < 300; ++attempt) {
    std::vector<double> one(5 + dice.below(20));
    auto other = one;
    for (auto* side : {&one, &other}) {
      for (double& value : *side) value = noise(dice.engine()) + (dice.below(2 + attempt % 20) == 0 ? 0.4 : 0);
    }
    const auto before = sizes_kept(one, other);
    for (std::size_t round = 0; round < one.size(); ++round) {
      if (dice.below(2) == 0) std::swap(one[round], other[round]);
    }
    REQUIRE(sizes_kept(one, other) == before);
  }
}

TEST_CASE("One trial a side, or a baseline of zero, claims nothing that it cannot know") {
  const auto single = estimate_ratio(samples_from({100}), samples_from({200}));
  CHECK((is_near(single.ratio.value(), 2) && !single.low && single.p == 1));
  CHECK(!estimate_ratio(samples_from({0, 0, 0}), samples_from({1, 2, 3})).ratio);
  CHECK(estimate_ratio(samples_from({0, 0, 0}), samples_from({0, 0, 0})).high == 1);
  CHECK(!estimate_ratio(samples_from({-10, -10, -11}), samples_from({-20, -21, -20})).rose);
}

TEST_CASE("A change splits into calls and time per call, and a replaced kernel meets its successor") {
  const Strings names{"relu", "gemm_128x64", "gemm_256x128", "fill"};
  const auto changes =
      attribute_change({{0, {10, 100}}, {1, {5, 500}}}, {{0, {20, 300}}, {2, {5, 450}}, {3, {1, 7}}}, names);
  REQUIRE(changes.size() == 3);
  CHECK((changes[0].kernel == 0 && changes[0].delta_ns() == 200 && changes[0].from_calls_ns() == 100));
  CHECK((changes[1].replaces == 1U && changes[1].delta_ns() == -50));
  CHECK(changes[2].kind() == ChangeKind::appeared);
}

}  // namespace aorta
