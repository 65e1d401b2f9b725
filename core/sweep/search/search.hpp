#pragma once

#include "core/recipe/matrix.hpp"
#include "core/sweep/decision.hpp"
#include "core/sweep/search/suggest.hpp"

namespace aorta {

// Tries the most promising cell next, and at the end races the best few and the baseline on fresh trials.
class Search final : public Strategy {
 public:
  explicit Search(const Node& recipe);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  Decision decide(const Run& run) const override;

  std::vector<Cell> first_cells() const override { return {baseline()}; }
  std::optional<Cell> remake(const Cell& stored) const override;

 private:
  // The cell that the recipe names, or the first that it allows.
  Cell baseline() const;
  std::vector<Evaluated> evaluations_of(const Run& run) const;
  Decision try_more(const Run& run, const std::vector<Evaluated>& evaluated) const;

  Node recipe_;
  Matrix matrix_;
  Space space_;
};

}  // namespace aorta
