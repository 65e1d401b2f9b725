#pragma once

#include <map>
#include <unordered_map>

#include "core/model/summary.hpp"
#include "support/text.hpp"

// How a job's GPU time divides among its ranks. Only durations are used, so clocks of different hosts never meet.
namespace aorta {

// The mean over one or more trials. A rank that waits for another does so inside a collective kernel, so ranks are
// compared by the rest of their GPU time, their compute time. Where a timeline has matched their collectives, the
// straggler is the rank that it says the others wait for.
class RankSums {
 public:
  // Takes its ranks for which there are, and its kernels and processes for what they ran.
  void add(const Summary& summary);
  bool empty() const { return ranks_.empty(); }

  std::vector<RankRow> rows() const;
  // Imbalance, straggler and share of collectives; nothing if no kernel was timed.
  std::optional<RankBalance> balance() const;

 private:
  struct Sum {
    long double calls = 0;  // NaN if not known
    long double ns = 0;
  };
  struct OneRank {
    std::string host;
    std::int64_t trials = 0;
    std::int64_t slowest_in = 0;
    std::int64_t awaited_in = 0;
    Sum all;
    long double collective_ns = 0;
    std::unordered_map<std::size_t, Sum> kernels;

    long double compute_ns() const { return all.ns - collective_ns; }
  };
  struct Kernel {
    std::string name;
    bool is_collective;
  };

  std::size_t kernel_id(const std::string& name);
  void compare_ranks(const std::map<std::int64_t, long double>& compute_ns);
  std::optional<std::int64_t> find_straggler(double imbalance) const;
  std::vector<StragglerKernel> excess_kernels(const OneRank& straggler) const;

  std::map<std::int64_t, OneRank> ranks_;
  std::vector<Kernel> kernels_;
  std::unordered_map<std::string, std::size_t> kernel_ids_;
  std::int64_t trials_ = 0;
  double imbalances_ = 0;
  bool is_timed_ = true;
  std::int64_t matched_trials_ = 0;  // in which collectives were matched with their peers
};

// Adds the ranks and their balance. `hosts` has each rank that ran a kernel, even if the filter has left it none.
void add_ranks_to_summary(const std::map<std::int32_t, std::string>& hosts, Summary& summary);

// After a timeline has been added.
void renew_rank_balance(Summary& summary);

// A sentence or two.
std::string describe_balance(const RankBalance& balance);

// "1, 4-7", from numbers in rising order.
std::string number_spans(const std::vector<std::int64_t>& numbers);
// "rank 1", "ranks 1, 4-7"
std::string name_ranks(const std::vector<std::int64_t>& ranks);

// What a plain process shows if its collector leaves the rank zeroed. There is nothing to say about it.
bool is_lone_rank_zero(const std::vector<RankRow>& rows);

}  // namespace aorta
