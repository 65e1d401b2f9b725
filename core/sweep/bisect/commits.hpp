#pragma once

#include <map>

#include "core/sweep/bisect/suspects.hpp"

namespace aorta {

struct Commit {
  std::string hash;
  Strings parents;
  std::string subject;
};

// The commits after a good one, up to a bad one. Each cell runs in a worktree of its own.
class SuspectCommits final : public Suspects {
 public:
  // `commits` has parents before their children, and so the bad one last. A cell runs in `worktrees`/NAME/`below_top`.
  SuspectCommits(Cell model, std::string good, std::vector<Commit> commits, std::string worktrees,
                 std::string below_top);

  std::vector<Cell> ends() const override { return {cell_of(good_), cell_of(commits_.back().hash)}; }
  Narrowing follow(const std::vector<BisectionStep>& steps) const override;
  std::optional<Cell> remake(const Cell& stored) const override { return cell_of(revision_of(stored)); }

  static std::string revision_of(const Cell& cell) { return value_named(cell.settings, "revision"); }

 private:
  using Set = std::vector<bool>;

  Cell cell_of(const std::string& hash) const;
  // With the commit itself.
  Set ancestors_among(const Set& set, std::size_t commit) const;
  std::optional<std::size_t> middle_of(const Set& left, const Set& skipped, std::size_t bad) const;

  Cell model_;
  std::string good_;
  std::vector<Commit> commits_;
  std::map<std::string, std::size_t, std::less<>> places_;  // by the name of its cell
  std::vector<std::vector<std::size_t>> parents_;
  std::string worktrees_;
  std::string below_top_;
};

}  // namespace aorta
