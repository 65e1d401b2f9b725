#pragma once

#include "core/sweep/bisect/suspects.hpp"
#include "core/sweep/decision.hpp"

namespace aorta {

// Confirms that the ends differ, narrows the suspects down, and compares the last pair on fresh trials.
class Bisection final : public Strategy {
 public:
  explicit Bisection(std::unique_ptr<Suspects> suspects) : suspects_(std::move(suspects)) {}

  Decision decide(const Run& run) const override;
  std::vector<Cell> first_cells() const override { return suspects_->ends(); }
  std::optional<Cell> remake(const Cell& stored) const override { return suspects_->remake(stored); }

 private:
  std::unique_ptr<Suspects> suspects_;
};

}  // namespace aorta
