// Whole sweeps of made-up trials, judged by the code that judges real ones.
#include <numeric>
#include "core/judge/judge.hpp"
#include "core/judge/verdicts/comparisons.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

enum class Noise { normal, heavy_tails, drift };

class Simulation {
 public:
  // The tests are built unoptimised, so noise is drawn once, and sweeps pick from that pool.
  Simulation(Dice& dice, Noise noise, double spread) : dice_(dice), drifts_(noise == Noise::drift), pool_(1U << 16U) {
    std::normal_distribution<double> normal;
    std::student_t_distribution<double> heavy(3);
    for (double& factor : pool_)
      factor = std::exp(spread * (noise == Noise::heavy_tails ? heavy(dice.engine()) : normal(dice.engine())));
  }

  // Two cells of 100 kernels, in shuffled rounds.
  std::vector<Comparison> sweep(int trials, double first_kernel_ratio = 1) const {
    Run run;

    run.kernels.resize(100);
    run.cells.resize(2);
    run.cells[1].baseline = 0;
    const double* factors = pool_.data();
    int position = 0;
    for (int round = 0; round < trials; ++round) {
      const auto first = dice_.below(2);
      for (const auto cell : {first, 1 - first}) {
        auto& trial = run.cells[cell].trials.emplace_back();
        trial.index = round;
        trial.pairing = 1;
        trial.kernels.resize(100);
        auto* kernels = trial.kernels.data();
        const double level = 1e6 * (drifts_ ? 1 + 0.01 * position++ : 1);
        std::uint64_t picks = 0;
        for (std::uint32_t kernel = 0; kernel < 100; ++kernel, picks >>= 16U) {
          if (kernel % 4 == 0) picks = dice_.engine()();
          kernels[kernel] = {kernel, 1, level * factors[picks & 0xFFFFU]};
        }
        if (cell == 1) kernels[0].total_ns *= first_kernel_ratio;
      }
    }
    return compare_cells(run, std::nullopt)[1];
  }

  // Cells with an objective and a gated metric, judged in full. The last cell's objective is `last_ratio` times the
  // rest.
  Judgement judged_sweep(std::size_t cells, int trials, double last_ratio = 1, std::uint32_t kernels = 0) const {
    Run run;
    const auto objective = run.metric_id({"objective", "", Direction::lower, MetricRole::printed});
    const auto gated = run.metric_id({"gated", "", Direction::lower, MetricRole::printed});
    run.recipe.judging.gates = {{.metric = "gated"}, {.metric = "objective"}};
    run.kernels.resize(kernels, "k");
    std::vector<std::size_t> order(cells);
    std::iota(order.begin(), order.end(), 0);
    for (const auto cell : order) run.cells.push_back({.cell = {{std::to_string(cell)}}});
    double position = 0;
    for (int round = 0; round < trials; ++round) {
      std::ranges::shuffle(order, dice_.engine());
      for (const auto cell : order) {
        const double level = drifts_ ? 1 + 0.02 * position++ / static_cast<double>(cells) : 1;
        const auto draw = [&] { return level * pool_[dice_.below(pool_.size())]; };
        auto& trial = run.cells[cell].trials.emplace_back(StoredTrial{.index = round, .pairing = 1});
        trial.metrics = {{objective, draw() * (cell + 1 == cells ? last_ratio : 1)}, {gated, draw()}};
        for (std::uint32_t kernel = 0; kernel < kernels; ++kernel)
          trial.kernels.push_back({kernel, 1, 1e6 + 1e3 * ((kernel + cell) * (round + 1) % 7)});
      }
    }
    run.assign_baselines();
    return judge_run(run);
  }

 private:
  Dice& dice_;
  bool drifts_;
  std::vector<double> pool_;
};

constexpr int simulated_sweeps = 1000;

}  // namespace

TEST_CASE("Identical cells are rarely called different, and 95% intervals cover the truth", "[simulation]") {
  for (const auto noise : {Noise::normal, Noise::heavy_tails, Noise::drift}) {
    Dice dice(12);
    // Noisy enough that "same" cannot mask a false alarm.
    const Simulation simulation(dice, noise, 0.05);
    for (const int trials : {5, 10, 20}) {
      double false_alarms = 0;
      double covered = 0;
      for (int sweep = 0; sweep < simulated_sweeps; ++sweep) {
        const auto comparisons = simulation.sweep(trials);
        false_alarms +=
            std::ranges::any_of(comparisons, [](const Comparison& each) { return each.verdict >= Verdict::better; })
                ? 1
                : 0;
        for (const auto& each : comparisons) covered += each.estimate.low <= 1 && each.estimate.high >= 1 ? 0.01 : 0;
      }
      INFO("noise " << static_cast<int>(noise) << ", " << trials << " trials");
      CHECK(false_alarms / simulated_sweeps <= 0.05);
      CHECK(covered / simulated_sweeps >= 0.93);
      CHECK(covered / simulated_sweeps <= 0.98);
    }
  }
}

TEST_CASE("Of sweeps of like cells, at most 5% conclude otherwise, trip a gate, or rule a cell out as the best",
          "[simulation]") {
  for (const auto noise : {Noise::normal, Noise::heavy_tails, Noise::drift}) {
    Dice dice(15);
    const Simulation simulation(dice, noise, 0.05);
    for (const auto& [cells, trials] : {std::pair{2U, 3}, {2U, 10}, {2U, 30}, {10U, 8}, {25U, 4}, {25U, 10}}) {
      const int sweeps = cells == 2 ? 4000 : 1500;
      double concluded = 0;
      double tripped = 0;
      double ruled_out = 0;
      for (int sweep = 0; sweep < sweeps; ++sweep) {
        const auto judgement = simulation.judged_sweep(cells, trials);
        concluded +=
            std::ranges::any_of(judgement.cells,
                                [](const CellJudgement& cell) { return is_decided(or_none(cell.conclusion).verdict); })
                ? 1
                : 0;
        tripped += judgement.any_gate_tripped() ? 1 : 0;
        ruled_out += judgement.best->cell == "1" || contains(judgement.best->tied_with, "1") ? 0 : 1;
      }
      INFO("noise " << static_cast<int>(noise) << ", " << cells << " cells, " << trials << " trials");
      CHECK(concluded / sweeps <= 0.05);
      CHECK(tripped / sweeps <= 0.05);
      CHECK(ruled_out / sweeps <= 0.05);
    }
  }
}

TEST_CASE("A 9% regression is found as often among 500 kernels as among none", "[simulation]") {
  std::vector<double> found;
  for (const auto kernels : {0U, 500U}) {
    Dice dice(16);
    const Simulation simulation(dice, Noise::normal, 0.02);
    found.push_back(0);
    for (int sweep = 0; sweep < 100; ++sweep)
      found.back() +=
          simulation.judged_sweep(2, 5, 1.09, kernels).cells[1].conclusion->verdict == Verdict::worse ? 0.01 : 0;
  }
  CHECK(found[0] >= 0.95);
  CHECK(found[1] == found[0]);
}

TEST_CASE("One kernel in 100 made 5% slower is found, at 1% noise and 10 trials", "[simulation]") {
  Dice dice(13);
  const Simulation simulation(dice, Noise::normal, 0.01);
  double found = 0;
  for (int sweep = 0; sweep < 2 * simulated_sweeps; ++sweep)
    found += simulation.sweep(10, 1.05)[0].verdict == Verdict::worse ? 1 : 0;
  CHECK(found / (2 * simulated_sweeps) >= 0.95);
}

TEST_CASE("The further trials that an inconclusive verdict asks for often settle it", "[simulation]") {
  Dice dice(14);
  const Simulation simulation(dice, Noise::normal, 0.03);
  double asked = 0;
  double settled = 0;
  for (int sweep = 0; sweep < simulated_sweeps / 5; ++sweep) {
    const auto more = simulation.sweep(6, 1.08)[0].more_trials;
    if (!more || *more > 100) continue;
    ++asked;
    settled += simulation.sweep(6 + static_cast<int>(*more), 1.08)[0].verdict == Verdict::worse ? 1 : 0;
  }
  CHECK(settled / asked > 0.3);
}

}  // namespace aorta
