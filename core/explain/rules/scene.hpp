#pragma once

#include <map>

#include "core/explain/replay.hpp"
#include "core/model/summary.hpp"
#include "core/trace/operators/flops.hpp"
#include "core/trace/places/peaks.hpp"

namespace aorta {

// A fix that a rule has thought of, as changes to the scripts. Whether it gains anything is for a replay to say.
struct Proposal {
  struct Change {
    std::size_t rank;
    std::size_t action;
    Alteration alteration;
  };

  Finding finding;
  std::vector<Change> changes{};
  // What is kept of each action may be this many times more or less than assumed.
  double doubt = 1;
  // Of the step: a smaller gain is not mentioned.
  double least_share = 0.01;
  // It would speed up most jobs somewhat, so it comes after the fixes of particular mistakes.
  bool is_general = false;
  // It can only be made after a fix of this kind.
  std::optional<FindingKind> follows{};

  // What was noted on one rank.
  std::optional<std::size_t> noted_rank{};
  std::vector<const Action*> noted{};
  const Action* culprit = nullptr;  // gives the place, if the longest should not
};

// What a part of the program is doing, by the operators and frames that it is in.
struct Activity {
  bool loads_data = false;
  bool awaits_workers = false;  // of a data loader
  bool optimizes = false;
  bool compiles = false;
  bool attends_unfused = false;
};

// The kernels of one call of an operator whose inputs are known.
struct OperatorCall {
  const OperatorNode* node;
  std::vector<const Action*> works{};
  double ns = 0;
};

// What the GPU can be expected to reach.
struct Rates {
  double bytes_per_ns = 0;
  double half_flops_per_ns = 0;  // in large products of 16-bit numbers
  double tf32_flops_per_ns = 0;  // 0 if it has no such mode
  bool uses_half = false;        // the job has such products already
  double doubt = 1;
};

// What the rules look at: the script of one rank at a time. They leave their proposals here.
class Scene {
 public:
  Scene(const Scripts& scripts, const CallStacks& stacks, const Summary& summary);

  void turn_to(std::size_t rank);

  const Scripts& scripts() const { return scripts_; }
  const Script& script() const { return scripts_.ranks[rank_]; }
  const std::vector<Action>& actions() const { return script().actions; }
  const CallStacks& stacks() const { return stacks_; }
  const Summary& summary() const { return summary_; }
  const Peaks& peaks() const { return peaks_; }
  const Rates& rates() const { return rates_; }
  const std::vector<OperatorCall>& operator_calls() const { return calls_; }
  bool has_operators() const { return has_operators_; }

  Activity activity_of(const CallSite& site);
  const std::string& kernel_of(const Action& work) const { return stacks_.text(work.work->name); }
  std::string_view class_of(const Action& work);
  std::optional<Product> product_in(const OperatorCall& call) const;
  // Equal for sites that a user would fix together: a line, or else a function and an operator.
  std::string key_of(const Action& action) const;

  // The same one for equal keys, on every rank.
  Proposal& proposal(FindingKind kind, const std::string& key = "");
  void alter(Proposal& proposal, const Action& action, Alteration alteration) const;
  // Makes the action a part of the evidence.
  void note(Proposal& proposal, const Action& action) const;
  // Both, for work that is to take `target_ns` in all.
  void shorten(Proposal& proposal, std::span<const Action* const> works, double target_ns) const;

  // With their evidence summed up, and their places.
  std::vector<Proposal> take_proposals();

 private:
  void find_rates();
  void sum_up(Proposal& proposal) const;

  const Scripts& scripts_;
  const CallStacks& stacks_;
  const Summary& summary_;
  Peaks peaks_;
  Rates rates_;
  std::size_t rank_ = 0;
  std::vector<OperatorCall> calls_;
  bool has_operators_ = false;
  std::map<std::pair<FindingKind, std::string>, Proposal> proposals_;
  std::unordered_map<std::uint64_t, Activity> activities_;  // by frame and operator
  std::unordered_map<aorta_name, std::string_view> classes_;
};

}  // namespace aorta
