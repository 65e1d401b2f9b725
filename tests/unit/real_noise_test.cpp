// Machines with several speeds, cells that are slow or fail now and then, and cells that disturb the next trial.
#include "tests/unit/steered_sweep.hpp"

namespace aorta {
namespace {

// The share of so many attempts for which `happens` is true.
double share_of(int attempts, const std::function<bool()>& happens) {
  int count = 0;
  for (int attempt = 0; attempt < attempts; ++attempt) count += happens() ? 1 : 0;
  return static_cast<double>(count) / attempts;
}

bool is_named_or_tied(const Judgement& judgement, const std::string& cell) {
  return judgement.best && (judgement.best->cell == cell || contains(judgement.best->tied_with, cell));
}

bool passes_as_good(const Judgement& judgement) {
  const auto verdict = judgement.cells[1].conclusion->verdict;
  return verdict == Verdict::same || verdict == Verdict::better;
}

}  // namespace

TEST_CASE("On a machine with several speeds, at most 5% of automatic sweeps of like cells find a change or trip a gate",
          "[simulation]") {
  for (const auto& speeds : all_speeds) {
    Dice dice(51);
    SteeredSweep simulation(dice, speeds);
    simulation.judging.fail_on_regression = true;
    INFO(speeds.count << " speeds, " << speeds.percent << "% slow");
    CHECK(share_of(600, [&] {
            const auto judgement = judge_run(simulation.ladder(2, 1, false));
            return is_decided(judgement.cells[1].conclusion->verdict) || judgement.any_gate_tripped();
          }) <= 0.05);
  }
}

TEST_CASE("That holds for 20 like cells too, on a machine that is slow half of the time", "[simulation]") {
  Dice dice(59);
  SteeredSweep simulation(dice, Speeds{50});
  simulation.most_rounds = 12;
  CHECK(share_of(400, [&] {
          return std::ranges::any_of(judge_run(simulation.ladder(20, 1, false)).cells, [](const CellJudgement& cell) {
            return is_decided(or_none(cell.conclusion).verdict);
          });
        }) <= 0.05);
}

TEST_CASE("On such a machine a race of like cells, or the finals of a search, rule a given one out in at most 5%",
          "[simulation]") {
  for (const auto& speeds : all_speeds) {
    for (const auto rounds : {20, 60}) {
      Dice dice(52);
      SteeredSweep simulation(dice, speeds);
      simulation.most_rounds = rounds;
      int conclusions = 0;
      const int races = rounds == 20 ? 400 : 200;
      INFO(speeds.count << " speeds, " << speeds.percent << "% slow, up to " << rounds << " rounds");
      CHECK(share_of(races, [&] {
              const auto judgement = judge_run(simulation.ladder(5, 1, true));
              conclusions += std::ranges::any_of(judgement.cells, [](const CellJudgement& cell) {
                return is_decided(or_none(cell.conclusion).verdict);
              });
              return !is_named_or_tied(judgement, "2");
            }) <= 0.05);
      CHECK(conclusions <= races / 20);
    }
  }
}

TEST_CASE("On such a machine a bisection blames a wrong commit in at most 5%", "[simulation]") {
  for (const auto& speeds : all_speeds) {
    for (const double step : {1.0, 1.4}) {
      Dice dice(53);
      SteeredSweep simulation(dice, speeds);
      const auto commits = made_up_commits(16, false);
      constexpr int bisections = 100;
      int found = 0;
      INFO(speeds.count << " speeds, " << speeds.percent << "% slow, a step of " << step);
      CHECK(share_of(bisections, [&] {
              const auto guilty = commits[dice.below(commits.size())].hash;
              const auto run =
                  simulation.bisect(std::make_unique<SuspectCommits>(Cell(), hash_of_number(0), commits, "", ""),
                                    {"good", "bad"}, [&](const Cell& cell) { return cell.name >= guilty ? step : 1; });
              const auto& blamed = or_none(run.manifest.steering.bisection).result.first_bad;
              found += blamed == guilty ? 1 : 0;
              return blamed && (step == 1 || blamed != guilty);
            }) <= 0.05);
      if (step > 1) CHECK(found >= 0.9 * bisections);
    }
  }
}

TEST_CASE("A slowdown in a quarter of the trials passes as the same or better in at most 5%", "[simulation]") {
  struct Case {
    double typical;
    double slowdown;
    double spread;
    Disturbance kind = Disturbance::normal;
  };
  for (const auto& each : {Case{0.9, 2, 0.02},
                           {1, 2, 0.002},
                           {1, 1.15, 0.002},
                           {1, 1.15, 0.02},
                           {0.95, 1.4, 0.01},
                           {0.5, 6, 0.02},
                           {0.85, 2, 0.08},
                           {0.9, 2, 0.02, Disturbance::spikes}}) {
    Dice dice(54);
    SteeredSweep simulation(dice, each.kind, each.spread);
    const auto truth = [&](const Cell& cell) {
      return cell.name == "1" ? each.typical * (dice.below(4) == 0 ? each.slowdown : 1) : 1;
    };
    INFO("typically " << each.typical << ", slowed " << each.slowdown << " times, at noise " << each.spread);
    CHECK(share_of(400, [&] { return passes_as_good(judge_run(simulation.sweep(2, false, truth))); }) <= 0.05);
    // The cells that it knocks out of a race must come back.
    CHECK(share_of(200, [&] {
            const auto judgement = judge_run(simulation.sweep(3, true, truth));
            return !is_named_or_tied(judgement, "0") && !is_named_or_tied(judgement, "2");
          }) <= 0.05);
  }
}

TEST_CASE("A clear regression settles in 5 rounds, and a clear gain or no change in 14") {
  Dice dice(55);
  SteeredSweep simulation(dice, Disturbance::normal, 0.002);
  for (const auto& [ratio, verdict, rounds] :
       {std::tuple{1.2, Verdict::worse, 5U}, {0.8, Verdict::better, 14U}, {1.0, Verdict::same, 14U}}) {
    const auto run = simulation.ladder(2, ratio, false);
    CHECK(judge_run(run).cells[1].conclusion->verdict == verdict);
    CHECK(run.cells[1].trials.size() == rounds);
  }
}

TEST_CASE("Gains, and the lack of a change, are still found under every kind of noise", "[simulation]") {
  for (const auto kind : all_disturbances) {
    Dice dice(56);
    SteeredSweep simulation(dice, kind, 0.01);
    INFO("disturbance " << static_cast<int>(kind));
    for (const double ratio : {0.95, 1.0})
      CHECK(share_of(300, [&] { return passes_as_good(judge_run(simulation.ladder(2, ratio, false))); }) >= 0.9);
  }
}

TEST_CASE("Where all cells fail a tenth of their trials, one that is twice as fast is ruled out in at most 5%",
          "[simulation]") {
  for (const bool races : {false, true}) {
    for (const auto rounds : {5, 10, 40}) {
      Dice dice(57);
      SteeredSweep simulation(dice, Disturbance::normal, 0.02);
      simulation.most_rounds = rounds;
      const auto truth = [&](const Cell& cell) {
        return dice.below(10) == 0 ? std::nullopt : std::optional(cell.name == "1" ? 0.5 : 1);
      };
      INFO("race " << races << ", up to " << rounds << " rounds");
      CHECK(share_of(400, [&] { return !is_named_or_tied(judge_run(simulation.sweep(2, races, truth)), "1"); }) <=
            0.05);
    }
  }
}

TEST_CASE("A cell that slows the next trial is called better in at most 5%", "[simulation]") {
  for (const auto rounds : {10, 30, 60}) {
    Dice dice(58);
    SteeredSweep simulation(dice, Disturbance::normal, 0.01);
    simulation.most_rounds = rounds;
    bool is_hot = false;
    const auto truth = [&](const Cell& cell) { return std::exchange(is_hot, cell.name == "1") ? 1.1 : 1; };
    INFO("up to " << rounds << " rounds");
    CHECK(share_of(300, [&] {
            return judge_run(simulation.sweep(2, false, truth)).cells[1].conclusion->verdict == Verdict::better;
          }) <= 0.05);
  }
}

}  // namespace aorta
