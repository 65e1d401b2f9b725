#include "core/measure/counters/join.hpp"

#include <bit>
#include <cmath>
#include <protozero/varint.hpp>
#include <set>

#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

// The entries that one pass has for one launch; a file that is not sorted gives several.
struct LaunchParts {
  const CountedProcess* process;
  std::span<const CountedLaunch> parts;
};
using LaunchesByPass = std::map<std::uint32_t, std::vector<LaunchParts>>;

struct JoinKey {
  aorta_name kernel;
  std::int32_t rank;
  std::int32_t device;
  std::uint64_t grid;
  auto operator<=>(const JoinKey&) const = default;
};

std::uint64_t work_items(const aorta_dispatch& dispatch) {
  std::uint64_t items = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) items *= std::uint64_t{dispatch.grid[axis]} * dispatch.block[axis];
  return items;
}

// A whole number is one even varint. Any other value is a 1, and then its bits.
std::string packed_values(std::span<const aorta_counter> counters) {
  thread_local std::string buffer;
  buffer.resize(counters.size() * (1 + protozero::max_varint_length));
  char* end = buffer.data();
  for (const auto& counter : counters) {
    const auto whole = counter.value >= 0 && counter.value < 0x1p62 ? static_cast<std::uint64_t>(counter.value) : 0;
    const bool is_whole = static_cast<double>(whole) == counter.value;
    if (!is_whole) *end++ = 1;
    end += protozero::add_varint_to_buffer(end, is_whole ? whole << 1U : std::bit_cast<std::uint64_t>(counter.value));
  }
  return {buffer.data(), end};
}

double take_packed_value(const char*& at, const char* end) {
  const auto first = protozero::decode_varint(&at, end);
  return first == 1 ? std::bit_cast<double>(protozero::decode_varint(&at, end)) : static_cast<double>(first >> 1U);
}

struct RunningMean {
  double sum = 0;
  double count = 0;
  void add(double value) {
    sum += value;
    ++count;
  }
  double times(double launches) const { return count == launches ? sum : sum * launches / count; }
};

// Where passes share a counter, or all have times, the earliest gives it.
void add_pass(std::span<const LaunchParts> launches, CounterSums& sums) {
  std::unordered_map<aorta_name, RunningMean> means;
  const std::vector<aorta_name>* list = nullptr;
  std::vector<RunningMean*> targets;
  RunningMean duration;
  for (const auto& launch : launches) {
    const auto& dispatch = launch.parts.front().dispatch;
    if ((dispatch.flags & AORTA_DISPATCH_UNTIMED) == 0)
      duration.add(static_cast<double>(dispatch.end_ns - dispatch.start_ns));
    for (const auto& part : launch.parts) {
      if (part.counters.get() != list) {
        list = part.counters.get();
        targets.clear();
        for (const auto name : *list) targets.push_back(&means[name]);
      }
      const char* at = part.values.data();
      for (auto* target : targets) target->add(take_packed_value(at, part.values.data() + part.values.size()));
    }
  }
  for (const auto& [name, mean] : means) sums.values.try_emplace(name, mean.times(sums.dispatches));
  if (!sums.duration_ns && duration.count > 0) sums.duration_ns = duration.times(sums.dispatches);
}

CounterSums sum_launches(const JoinKey& key, const LaunchesByPass& passes, std::size_t first, std::size_t count) {
  const auto& example = passes.begin()->second[first];
  CounterSums sums{key.kernel,
                   example.process->identity.host,
                   key.device,
                   example.parts.front().number,
                   static_cast<double>(count),
                   {},
                   {}};
  for (const auto& pass : passes) add_pass(std::span(pass.second).subspan(first, count), sums);
  return sums;
}

std::map<JoinKey, LaunchesByPass> group_launches(std::vector<CountedProcess>& processes, bool by_grid) {
  // A replay has other process ids, but starts its processes in the same order.
  std::ranges::stable_sort(processes, {},
                           [](const CountedProcess& each) { return std::tie(each.identity.host, each.identity.pid); });
  std::map<JoinKey, LaunchesByPass> groups;
  for (const auto& process : processes) {
    for (auto first = process.launches.begin(), end = first; first != process.launches.end(); first = end) {
      const auto& dispatch = first->dispatch;
      end = std::find_if(first, process.launches.end(), [&](const CountedLaunch& next) {
        return next.number != first->number || next.dispatch.name != dispatch.name ||
               next.dispatch.device != dispatch.device;
      });
      const JoinKey key{dispatch.name, process.identity.rank, dispatch.device, by_grid ? work_items(dispatch) : 0};
      groups[key][process.identity.pass].push_back({&process, {first, end}});
    }
  }
  return groups;
}

std::string kernel_list(const std::set<aorta_name>& kernels, const NameTable& names) {
  constexpr std::size_t most_named = 20;
  Strings texts;
  for (const auto kernel : kernels) texts.push_back(short_kernel_name(names.text(kernel), 60));
  std::ranges::sort(texts);
  texts.resize(std::min(texts.size(), most_named));
  return join(texts, "; ") + (kernels.size() > most_named ? text_of("; and {} more", kernels.size() - most_named) : "");
}

}  // namespace

void add_counted_launch(std::vector<CountedLaunch>& launches, const aorta_dispatch& dispatch,
                        std::span<const aorta_counter> values) {
  CountedLaunch launch{dispatch, launches.empty() ? nullptr : launches.back().counters, packed_values(values)};
  if (!launch.counters || !std::ranges::equal(*launch.counters, values, {}, {}, &aorta_counter::name)) {
    std::vector<aorta_name> list;
    for (const auto& value : values) list.push_back(value.name);
    launch.counters = std::make_shared<const std::vector<aorta_name>>(std::move(list));
  }
  launches.push_back(std::move(launch));
}

std::vector<CounterSums> join_passes(std::vector<CountedProcess>& processes, JoinOptions options,
                                     const NameTable& names, Strings& warnings) {
  std::set<std::uint32_t> all_passes;
  for (const auto& process : processes) all_passes.insert(process.identity.pass);
  std::vector<CounterSums> joined;
  std::set<aorta_name> unjoined_kernels;
  std::size_t unjoined = 0;
  for (const auto& [key, passes] : group_launches(processes, options.by_grid)) {
    std::size_t least = passes.size() < all_passes.size() ? 0 : SIZE_MAX;
    std::size_t most = 0;
    for (const auto& pass : passes) {
      least = std::min(least, pass.second.size());
      most = std::max(most, pass.second.size());
    }
    unjoined += most - least;
    if (most > least) unjoined_kernels.insert(key.kernel);
    const auto step = options.each_dispatch ? 1 : least;
    for (std::size_t first = 0; first < least; first += step) joined.push_back(sum_launches(key, passes, first, step));
  }
  if (unjoined > 0) {
    warnings.push_back(text_of("{} {} not in all {} passes, and so left out of the counters{}: {}", unjoined,
                               unjoined == 1 ? "dispatch is" : "dispatches are", all_passes.size(),
                               options.by_grid ? " (if grids vary from run to run, use --join kernel)" : "",
                               kernel_list(unjoined_kernels, names)));
  }
  return joined;
}

void warn_of_partial_counts(const std::vector<CounterSums>& joined, const NameTable& names, Strings& warnings) {
  std::set<aorta_name> counters;
  std::map<aorta_name, std::size_t> groups_of_kernel;
  for (const auto& sums : joined) {
    ++groups_of_kernel[sums.kernel];
    for (const auto& value : sums.values) counters.insert(value.first);
  }
  std::set<aorta_name> kernels;
  bool is_split = false;
  for (const auto& sums : joined) {
    if (sums.values.size() == counters.size()) continue;
    kernels.insert(sums.kernel);
    is_split |= groups_of_kernel[sums.kernel] > 1;
  }
  if (kernels.empty()) return;
  warnings.push_back(
      text_of("some counters are missing for {}, and a metric covers only the launches that have its counters. Under "
              "multiplexing, that means launched too few times{} to cover all groups, or in step with them; replay the "
              "passes instead, or filter to one kernel: {}",
              count_of(kernels.size(), "kernel"), is_split ? " with one grid (--join kernel pools the grids)" : "",
              kernel_list(kernels, names)));
}

}  // namespace aorta
