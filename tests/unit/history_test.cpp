// Made-up nights, judged by the code that judges real ones.
#include "core/judge/history/history.hpp"

#include "core/model/series.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

constexpr double nightly_noise = 0.02;

// `level` gives each night's true value, in units of the noise. Five kernels have noise of their own.
History history_of_nights(Dice& dice, std::size_t count, double correlation,
                          const std::function<double(std::size_t)>& level) {
  std::normal_distribution<double> normal;
  std::array<double, 6> noise{};
  std::vector<PastRun> runs;
  for (std::size_t night = 0; night < count; ++night) {
    for (double& each : noise)
      each = night == 0 ? normal(dice.engine())
                        : correlation * each + std::sqrt(1 - correlation * correlation) * normal(dice.engine());
    CellDigest cell{"cell", 5, 5, {{"ms", std::exp(nightly_noise * (level(night) + noise[0]))}}};
    for (std::size_t kernel = 1; kernel < noise.size(); ++kernel)
      cell.chief_kernels.push_back({std::to_string(kernel), std::exp(nightly_noise * noise.at(kernel))});
    runs.push_back({std::to_string(night), "", {.cells = {cell}}});
  }
  return judge_history(runs, {"ms", "ms", Direction::lower}, 0.02);
}

bool dates_a_change(const History& history, std::size_t night) {
  return std::ranges::any_of(history.changes, [&](const LastingChange& each) {
    return each.metric.name == "ms" && each.at + 1 >= night && each.at <= night + 1;
  });
}

}  // namespace

TEST_CASE("At most 5% of flat histories show a change, or a regression in their newest run", "[simulation]") {
  constexpr int histories = 1000;
  for (const double correlation : {0.0, 0.5}) {
    for (const std::size_t nights : {8, 15, 30, 100}) {
      Dice dice(41);
      double changed = 0;
      double regressed = 0;
      for (int count = 0; count < histories; ++count) {
        const auto history = history_of_nights(dice, nights, correlation, [](std::size_t) { return 0; });
        changed += history.changes.empty() ? 0 : 1;
        regressed += history.has_regression() ? 1 : 0;
      }
      INFO("correlation " << correlation << ", " << nights << " nights");
      CHECK(changed / histories <= 0.05);
      CHECK(regressed / histories <= 0.05);
    }
  }
}

TEST_CASE("A step of five times the nightly noise is dated to within one run, and so is its undoing", "[simulation]") {
  constexpr int histories = 400;
  for (const double correlation : {0.0, 0.5}) {
    for (const std::size_t nights : {20, 30, 100}) {
      Dice dice(42);
      double dated = 0;
      double both = 0;
      double caught = 0;
      for (int count = 0; count < histories; ++count) {
        const auto step = 3 + dice.below(nights - 5);
        dated += dates_a_change(history_of_nights(dice, nights, correlation,
                                                  [&](std::size_t night) { return night >= step ? 5 : 0; }),
                                step)
                     ? 1
                     : 0;
        const auto undone = history_of_nights(dice, nights + 20, correlation, [&](std::size_t night) {
          return night >= step && night < step + 12 ? 5 : 0;
        });
        both += dates_a_change(undone, step) && dates_a_change(undone, step + 12) ? 1 : 0;
        caught += history_of_nights(
                      dice, nights, correlation,
                      [&](std::size_t night) {
                        return night + 1 == nights ? 5 : 0;
                      }).has_regression()
                      ? 1
                      : 0;
      }
      INFO("correlation " << correlation << ", " << nights << " nights");
      CHECK(dated / histories >= 0.9);
      CHECK(both / histories >= 0.85);
      CHECK(caught / histories >= 0.85);
    }
  }
}

TEST_CASE("A drift of half the nightly noise a night is reported within 30 nights, wherever it starts",
          "[simulation]") {
  constexpr int histories = 300;
  for (const std::size_t flat_nights : {0, 30}) {
    Dice dice(44);
    double found = 0;
    for (int count = 0; count < histories; ++count) {
      const auto history = history_of_nights(dice, flat_nights + 30, 0, [&](std::size_t night) {
        return night > flat_nights ? 0.5 * static_cast<double>(night - flat_nights) : 0;
      });
      const auto& levels = history.trends.front().levels;
      found += !history.changes.empty() && *levels.back() / *levels.front() > 1.2 ? 1 : 0;
    }
    INFO(flat_nights << " flat nights first");
    CHECK(found / histories >= 0.95);
  }
}

TEST_CASE("A short, steep drift is reported at its true size") {
  for (const std::size_t flat_nights : {0, 10}) {
    std::vector<PastRun> runs;
    for (std::size_t night = 0; night < 9 + 2 * flat_nights; ++night) {
      const auto climbed = static_cast<double>(std::clamp(night, flat_nights, flat_nights + 8) - flat_nights);
      const double ms = 100 * std::pow(1.03, climbed) + 0.2 * std::sin(7.0 * static_cast<double>(night));
      runs.push_back({std::to_string(night), "", {.cells = {{"cell", 5, 5, {{"ms", ms}}}}}});
    }
    double ratio = 1;
    for (const auto& change : judge_history(runs, {"ms", "ms", Direction::lower}, 0.02).changes)
      ratio *= change.ratio.value_or(0);
    CHECK(ratio == Approx(std::pow(1.03, 8)).margin(0.02));
  }
}

TEST_CASE("Every lasting regression that a history reports has failed the gate on some night") {
  Dice dice(45);
  int reported = 0;
  for (int count = 0; count < 60; ++count) {
    std::vector<PastRun> runs;
    const auto start = 2 + dice.below(8);
    const double step = count % 2 == 0 ? 0.02 * static_cast<double>(1 + dice.below(15)) : 0;
    const double slope = count % 2 == 0 ? 0 : 0.001 * static_cast<double>(1 + dice.below(10));
    std::normal_distribution<double> noise(0, count % 3 == 0 ? 0.02 : 0.002);
    bool has_failed = false;
    for (std::size_t night = 0; night < 25; ++night) {
      const double level = night < start ? 0 : step + slope * static_cast<double>(night - start);
      const CellDigest cell{"cell", 5, 5, {{"ms", std::exp(level + noise(dice.engine()))}}};
      runs.push_back({std::to_string(night), "", {.cells = {cell}}});
      const auto history = judge_history(runs, {"ms", "ms", Direction::lower}, 0.02);
      has_failed |= history.has_regression();
      const bool reports_one = std::ranges::count(history.changes, Verdict::worse, &LastingChange::verdict) > 0;
      REQUIRE((has_failed || !reports_one));
      reported += reports_one && night == 24 ? 1 : 0;
    }
  }
  CHECK(reported >= 50);
}

TEST_CASE("One or two odd nights are no lasting change") {
  Dice dice(43);
  for (const std::size_t odd_nights : {1, 2}) {
    const auto history = history_of_nights(
        dice, 30, 0, [&](std::size_t night) { return night >= 12 && night < 12 + odd_nights ? 20 : 0; });
    CHECK(history.changes.empty());
  }
}

TEST_CASE("The energy of a stretch is taken where the GPU drew most, and survives thinning") {
  // 50 W for 10 s, 400 W for 4 s, and 50 W again.
  TimeSeries energy{"energy", "J", 0};
  for (int tick = 0; tick <= 2000; ++tick) {
    energy.times_ms.push_back(10 * tick);
    energy.values.push_back(0.5 * tick + 3.5 * std::clamp(tick - 1000, 0, 400));
  }
  CHECK(std::abs(peak_energy_within({energy, energy}, 4000).value_or(0) - 3200) < 1e-6);
  CHECK(!peak_energy_within({energy}, 20'001));
  thin_series(energy, 300);
  CHECK((energy.values.size() <= 300 && energy.values.size() > 250));
  CHECK(std::abs(peak_energy_within({energy}, 3000).value_or(0) - 1200) < 1e-6);
}

}  // namespace aorta
