#pragma once

#include <set>
#include <span>

#include "schemas/results/terms.hpp"

namespace aorta {

struct RoundSpan {
  static constexpr bool is_tuple = true;
  std::int64_t from = 0;
  std::int64_t to = 0;  // the first that is not in it

  bool operator==(const RoundSpan&) const = default;
  void fields(Fields& field);
};

// What has become of one cell so far.
class CellHistory {
 public:
  enum class Stage { planned, set_up, broken };
  Stage stage = Stage::planned;
  RoundSpan assigned;  // by a strategy. Trials before these rounds are never missing.

  void add(std::int64_t index, TrialVerdict verdict) { trials_.at(static_cast<std::size_t>(verdict)).insert(index); }
  // The numbers of the trials that ended so. Trials may end out of order.
  const std::set<std::int64_t>& with(TrialVerdict verdict) const {
    return trials_.at(static_cast<std::size_t>(verdict));
  }
  bool has(std::int64_t index) const;
  std::size_t size() const;
  std::int64_t missing_below(std::int64_t limit) const;

 private:
  std::array<std::set<std::int64_t>, 3> trials_;
};

// Trials to run next: in each of `cells`, those numbered below `rounds` that it lacks.
struct Batch {
  std::vector<std::size_t> cells;
  std::int64_t rounds = 0;
  bool is_unpaired = false;  // its cells are not compared with each other, so a round need not stay on one device

  bool operator==(const Batch&) const = default;
};

// Decides which trials a sweep runs. Each answer is a function of the histories alone, so that a resumed sweep, a
// Slurm job and a report all come to the same one.
class Policy {
 public:
  virtual ~Policy() = default;

  // Nothing once the sweep is over. The histories are in the order of the plan.
  virtual std::optional<Batch> next_batch(std::span<const CellHistory> cells) const = 0;
  // The cell is to have the trials numbered below this. It can fall during a batch, which cuts that short.
  virtual std::int64_t trials_wanted(const CellHistory& cell) const = 0;
  // The verdict of the trials that can make it fall.
  virtual std::optional<TrialVerdict> stopping_verdict() const { return std::nullopt; }

  std::int64_t trials_left(const CellHistory& cell) const {
    return cell.stage == CellHistory::Stage::broken ? 0 : cell.missing_below(trials_wanted(cell));
  }
};

}  // namespace aorta
