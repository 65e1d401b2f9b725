#include "core/measure/ranks.hpp"

#include <cmath>

#include "support/display.hpp"
#include "support/format.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_straggler_kernels = 10;
// Below this the slowest rank is not called a straggler.
constexpr double least_imbalance = 0.02;

// Exact where it is whole, as it is for one trial.
Value mean_value(long double sum, std::int64_t trials) {
  const auto mean = sum / static_cast<long double>(trials);
  if (std::isnan(mean)) return {};
  const bool is_whole = mean == std::floor(mean) && std::abs(mean) < 9e18L;
  return is_whole ? Value(static_cast<std::int64_t>(mean)) : Value(static_cast<double>(mean));
}

Value fraction_value(long double part, long double whole) {
  return whole > 0 ? Value(static_cast<double>(part / whole)) : Value();
}

long double exact_or_nan(const Value& number) {
  return number.is_integer() ? static_cast<long double>(number.integer())
                             : static_cast<long double>(number.maybe_number().value_or(NAN));
}

}  // namespace

bool is_collective_kernel(std::string_view name) {
  static const Regex collective(
      "(?<![a-z])(?:nccl|rccl|msccl|nvshmem|rocshmem|cross_device_reduce)|"
      "(?:(?<![A-Za-z])[ar]|(?<![A-Z])[AR])(?i:ll_?(?:reduce|gather|to_?all)|educe_?scatter)");
  // The arguments of an ordinary kernel may mention either.
  const auto own = replace_all(name, "(anonymous namespace)", "");
  return collective.found_in(std::string_view(own).substr(0, own.find_first_of("<(")));
}

std::size_t RankSums::kernel_id(const std::string& name) {
  const auto [entry, is_new] = kernel_ids_.try_emplace(name, kernels_.size());
  if (is_new) kernels_.push_back({name, is_collective_kernel(name)});
  return entry->second;
}

void RankSums::add(const Value& summary) {
  if (summary["ranks"].items().empty()) return;
  ++trials_;
  is_timed_ &= summary["gpu_time_ns"].is_number() && summary["untimed_dispatches"].integer() == 0;
  std::map<std::int64_t, long double> compute_ns;
  for (const auto& listed : summary["ranks"].items()) {
    auto& rank = ranks_[listed["rank"].integer()];
    rank.host = rank.trials++ == 0 || rank.host == listed["host"].text() ? listed["host"].text() : "";
    compute_ns[listed["rank"].integer()] = 0;
  }
  const auto& kernels = summary["kernels"].items();
  std::vector<std::size_t> ids;
  ids.reserve(kernels.size());
  for (const auto& kernel : kernels) ids.push_back(kernel_id(kernel["name"].text()));

  for (const auto& process : summary["processes"].items()) {
    const auto compute = compute_ns.find(process["rank"].integer());
    if (process["rank"].is_null() || compute == compute_ns.end()) continue;
    auto& rank = ranks_[compute->first];
    const auto count = [&](std::size_t position, const Value& calls, const Value& ns) {
      if (position >= ids.size()) return;
      for (auto* sum : {&rank.all, &rank.kernels[ids[position]]}) {
        sum->calls += exact_or_nan(calls);
        sum->ns += static_cast<long double>(ns.integer());
      }
      (kernels_[ids[position]].is_collective ? rank.collective_ns : compute->second) +=
          static_cast<long double>(ns.integer());
    };
    for (const auto& each : process["kernels"].items())
      count(static_cast<std::size_t>(each.at(0).integer()), each.at(1), each.at(2));
    // A lone process does not repeat the list of kernels.
    if (summary["processes"].items().size() > 1) continue;
    for (std::size_t at = 0; at < kernels.size(); ++at) count(at, kernels[at]["calls"], kernels[at]["total_ns"]);
  }
  compare_ranks(compute_ns);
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

Value::Array RankSums::rows() const {
  Value::Array rows;
  for (const auto& [number, rank] : ranks_) {
    const auto time = [&, trials = rank.trials](long double ns) {
      return is_timed_ ? mean_value(ns, trials) : Value();
    };
    rows.emplace_back(
        Value::Object{{"rank", number},
                      {"host", rank.host.empty() ? Value() : Value(rank.host)},
                      {"calls", mean_value(rank.all.calls, rank.trials)},
                      {"total_ns", time(rank.all.ns)},
                      {"compute_ns", time(rank.compute_ns())},
                      {"collective_ns", time(rank.collective_ns)},
                      {"collective_share", is_timed_ ? fraction_value(rank.collective_ns, rank.all.ns) : Value()}});
  }
  return rows;
}

// The straggler's compute kernels, by how much longer it spends in each than the other ranks do on average.
Value::Array RankSums::excess_kernels(const OneRank& straggler) const {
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
  Value::Array entries;
  for (const auto id : ids) {
    entries.emplace_back(Value::Object{{"name", kernels_[id].name},
                                       {"calls", mean_value(straggler.kernels.at(id).calls, straggler.trials)},
                                       {"total_ns", mean_value(straggler.kernels.at(id).ns, straggler.trials)},
                                       {"others_ns", mean_value(others_ns[id], 1)},
                                       {"excess_ns", mean_value(excess(id), 1)}});
  }
  return entries;
}

Value RankSums::balance() const {
  if (ranks_.empty() || !is_timed_) return {};
  long double all_ns = 0;
  long double collective_ns = 0;
  for (const auto& [number, rank] : ranks_) {
    all_ns += rank.all.ns;
    collective_ns += rank.collective_ns;
  }
  const auto& [number, slowest] = *std::ranges::max_element(ranks_, {}, [](const auto& rank) {
    return rank.second.compute_ns() / static_cast<long double>(rank.second.trials);
  });
  const double imbalance = imbalances_ / static_cast<double>(trials_);
  const bool straggles = imbalance >= least_imbalance;
  return Value::Object{{"rank_count", ranks_.size()},
                       {"trials", trials_},
                       {"imbalance", ranks_.size() > 1 ? Value(imbalance) : Value()},
                       {"collective_share", fraction_value(collective_ns, all_ns)},
                       {"straggler", straggles ? Value(number) : Value()},
                       {"straggler_trials", straggles ? Value(slowest.slowest_in) : Value()},
                       {"straggler_kernels", straggles ? excess_kernels(slowest) : Value::Array()}};
}

bool is_lone_rank_zero(const Value& rows) { return rows.items().size() == 1 && rows.at(0)["rank"].integer() == 0; }

void add_ranks_to_summary(const std::map<std::int32_t, std::string>& hosts, Value& summary) {
  if (hosts.empty()) return;
  for (const auto& [rank, host] : hosts) summary.member("ranks").push(Value::Object{{"rank", rank}, {"host", host}});
  RankSums sums;
  sums.add(summary);
  summary.set("ranks", sums.rows());
  summary.set("rank_balance", sums.balance());
}

std::string describe_balance(const Value& balance) {
  if (balance.is_null()) return "";
  auto text = count_of(static_cast<std::size_t>(balance["rank_count"].integer()), "rank");
  if (balance["imbalance"].is_number()) text += text_of(", imbalance {}", share_text(balance["imbalance"]));
  if (balance["collective_share"].is_number())
    text += text_of(", {} of GPU time in collectives", share_text(balance["collective_share"]));
  if (balance["straggler"].is_null()) return text + ".";
  text += text_of(". The straggler is rank {}", balance["straggler"].integer());
  if (balance["trials"].integer() > 1)
    text +=
        text_of(" (slowest in {} of {} trials)", balance["straggler_trials"].integer(), balance["trials"].integer());
  const auto& first = balance["straggler_kernels"].at(0);
  if (first["excess_ns"].number() <= 0) return text + ".";
  return text + text_of(", with {} more than the others in {}.", duration_text(first["excess_ns"]),
                        short_kernel_name(first["name"].text(), 60));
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
