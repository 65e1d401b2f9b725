#include "core/measure/ranks.hpp"

#include <cmath>

#include "core/measure/kernel_classes.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_straggler_kernels = 10;
// Below this the slowest rank is not called a straggler.
constexpr double least_imbalance = 0.02;

Mean mean_over(long double sum, std::int64_t trials) {
  return std::isnan(sum) ? Mean() : Mean(sum / static_cast<long double>(trials));
}

std::optional<double> fraction_of(long double part, long double whole) {
  return whole > 0 ? std::optional(static_cast<double>(part / whole)) : std::nullopt;
}

}  // namespace

std::size_t RankSums::kernel_id(const std::string& name) {
  const auto [entry, is_new] = kernel_ids_.try_emplace(name, kernels_.size());
  if (is_new) kernels_.push_back({name, class_of_kernel(name) == communication_class});
  return entry->second;
}

void RankSums::add(const Summary& summary) {
  if (summary.ranks.empty()) return;
  ++trials_;
  is_timed_ &= summary.is_timed();
  std::map<std::int64_t, long double> compute_ns;
  for (const auto& listed : summary.ranks) {
    auto& rank = ranks_[listed.rank];
    rank.host = rank.trials++ == 0 || rank.host == listed.host ? listed.host.value_or("") : "";
    compute_ns[listed.rank] = 0;
  }
  const auto& kernels = summary.kernels;
  std::vector<std::size_t> ids;
  ids.reserve(kernels.size());
  for (const auto& kernel : kernels) ids.push_back(kernel_id(kernel.name));

  for (const auto& process : summary.processes) {
    const auto compute = process.rank ? compute_ns.find(*process.rank) : compute_ns.end();
    if (compute == compute_ns.end()) continue;
    auto& rank = ranks_[compute->first];
    const auto count = [&](const ProcessKernel& ran) {
      if (ran.kernel >= ids.size()) return;
      const auto ns = static_cast<long double>(ran.total_ns.value_or(0));
      for (auto* sum : {&rank.all, &rank.kernels[ids[ran.kernel]]}) {
        sum->calls += ran.calls ? static_cast<long double>(*ran.calls) : NAN;
        sum->ns += ns;
      }
      (kernels_[ids[ran.kernel]].is_collective ? rank.collective_ns : compute->second) += ns;
    };
    std::ranges::for_each(process.kernels, count);
    if (summary.processes.size() > 1) continue;
    for (std::size_t at = 0; at < kernels.size(); ++at) count({at, kernels[at].calls, kernels[at].total_ns});
  }
  compare_ranks(compute_ns);
  const auto& timeline = or_none(summary.timeline);
  if (std::ranges::any_of(timeline.devices,
                          [](const DeviceSplit& each) { return each.rank && each.collective_wait_ns; }))
    ++matched_trials_;
  if (timeline.awaited_rank && ranks_.contains(*timeline.awaited_rank)) ++ranks_[*timeline.awaited_rank].awaited_in;
}

// Trial by trial, so that a straggler that moves about is not averaged away.
void RankSums::compare_ranks(const std::map<std::int64_t, long double>& compute_ns) {
  long double sum = 0;
  for (const auto& rank : compute_ns) sum += rank.second;
  const auto slowest = std::ranges::max_element(compute_ns, {}, [](const auto& rank) { return rank.second; });
  const auto imbalance = sum > 0 ? slowest->second * static_cast<long double>(compute_ns.size()) / sum - 1 : 0;
  imbalances_ += static_cast<double>(imbalance);
  if (imbalance > 0) ++ranks_[slowest->first].slowest_in;
}

std::vector<RankRow> RankSums::rows() const {
  std::vector<RankRow> rows;
  for (const auto& [number, rank] : ranks_) {
    auto& row = rows.emplace_back(RankRow{.rank = number, .calls = mean_over(rank.all.calls, rank.trials)});
    if (!rank.host.empty()) row.host = rank.host;
    if (!is_timed_) continue;
    row.total_ns = mean_over(rank.all.ns, rank.trials);
    row.compute_ns = mean_over(rank.compute_ns(), rank.trials);
    row.collective_ns = mean_over(rank.collective_ns, rank.trials);
    row.collective_share = fraction_of(rank.collective_ns, rank.all.ns);
  }
  return rows;
}

// The straggler's compute kernels, by how much longer it spends in each than the other ranks do on average.
std::vector<StragglerKernel> RankSums::excess_kernels(const OneRank& straggler) const {
  std::vector<long double> others_ns(kernels_.size());
  for (const auto& [number, rank] : ranks_) {
    if (&rank == &straggler) continue;
    for (const auto& [id, sum] : rank.kernels) others_ns[id] += sum.ns / static_cast<long double>(rank.trials);
  }
  for (auto& ns : others_ns) ns /= static_cast<long double>(ranks_.size() - 1);
  const auto excess = [&](std::size_t id) {
    return straggler.kernels.at(id).ns / static_cast<long double>(straggler.trials) - others_ns[id];
  };
  std::vector<std::size_t> ids;
  for (const auto& [id, sum] : straggler.kernels) {
    if (!kernels_[id].is_collective) ids.push_back(id);
  }
  std::ranges::sort(ids, {}, [&](std::size_t id) { return std::pair(-excess(id), id); });
  ids.resize(std::min(ids.size(), most_straggler_kernels));
  std::vector<StragglerKernel> entries;
  for (const auto id : ids) {
    const auto& sum = straggler.kernels.at(id);
    entries.push_back({kernels_[id].name, mean_over(sum.calls, straggler.trials), mean_over(sum.ns, straggler.trials),
                       others_ns[id], excess(id)});
  }
  return entries;
}

std::optional<std::int64_t> RankSums::find_straggler(double imbalance) const {
  if (matched_trials_ > 0) {
    const auto most = std::ranges::max_element(ranks_, {}, [](const auto& rank) { return rank.second.awaited_in; });
    return most->second.awaited_in > 0 ? std::optional(most->first) : std::nullopt;
  }
  const auto mean = [](const OneRank& rank, long double ns) { return ns / static_cast<long double>(rank.trials); };
  const auto slowest = std::ranges::max_element(
      ranks_, {}, [&](const auto& rank) { return mean(rank.second, rank.second.compute_ns()); });
  // One that spends longer in collectives than another does is itself waiting.
  const auto waits_less = [&](const auto& rank) {
    return mean(rank.second, rank.second.collective_ns) < 0.9L * mean(slowest->second, slowest->second.collective_ns);
  };
  return imbalance >= least_imbalance && std::ranges::none_of(ranks_, waits_less) ? std::optional(slowest->first)
                                                                                  : std::nullopt;
}

std::optional<RankBalance> RankSums::balance() const {
  if (ranks_.empty() || !is_timed_) return {};
  long double all_ns = 0;
  long double collective_ns = 0;
  for (const auto& [number, rank] : ranks_) {
    all_ns += rank.all.ns;
    collective_ns += rank.collective_ns;
  }
  const double imbalance = imbalances_ / static_cast<double>(trials_);
  RankBalance balance{
      .rank_count = ranks_.size(), .trials = trials_, .collective_share = fraction_of(collective_ns, all_ns)};
  if (ranks_.size() > 1) balance.imbalance = imbalance;
  balance.straggler = find_straggler(imbalance);
  if (!balance.straggler) return balance;
  const auto& slowest = ranks_.at(*balance.straggler);
  balance.straggler_trials = matched_trials_ > 0 ? slowest.awaited_in : slowest.slowest_in;
  balance.straggler_kernels = excess_kernels(slowest);
  return balance;
}

bool is_lone_rank_zero(const std::vector<RankRow>& rows) { return rows.size() == 1 && rows.front().rank == 0; }

void add_ranks_to_summary(const std::map<std::int32_t, std::string>& hosts, Summary& summary) {
  for (const auto& [rank, host] : hosts) summary.ranks.push_back({rank, host});
  renew_rank_balance(summary);
}

void renew_rank_balance(Summary& summary) {
  RankSums sums;
  sums.add(summary);
  summary.ranks = sums.rows();
  summary.rank_balance = sums.balance();
}

std::string describe_balance(const RankBalance& balance) {
  auto text = count_of(balance.rank_count, "rank");
  if (balance.imbalance) text += text_of(", imbalance {}", share_text(balance.imbalance));
  if (balance.collective_share)
    text += text_of(", {} of GPU time in collectives", share_text(balance.collective_share));
  if (!balance.straggler) return text + ".";
  text += text_of(". The straggler is rank {}", *balance.straggler);
  if (balance.trials > 1)
    text += text_of(" (slowest in {} of {} trials)", balance.straggler_trials.value_or(0), balance.trials);
  if (balance.straggler_kernels.empty() || balance.straggler_kernels.front().excess_ns <= 0) return text + ".";
  const auto& first = balance.straggler_kernels.front();
  return text + text_of(", with {} more than the others in {}.", duration_text(first.excess_ns),
                        short_kernel_name(first.name, 60));
}

std::string number_spans(const std::vector<std::int64_t>& numbers) {
  Strings spans;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    spans.push_back(first == last ? std::to_string(numbers[first]) : text_of("{}-{}", numbers[first], numbers[last]));
  }
  return abbreviate(join(spans, ", "), 200);
}

std::string name_ranks(const std::vector<std::int64_t>& ranks) {
  return text_of("{} {}", ranks.size() == 1 ? "rank" : "ranks", number_spans(ranks));
}

}  // namespace aorta
