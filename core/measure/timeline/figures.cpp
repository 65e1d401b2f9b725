#include "core/measure/timeline/figures.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/measure/kernel_classes.hpp"

namespace aorta {

namespace {

using Devices = std::vector<SweptDevice*>;

double real(std::int64_t count) { return static_cast<double>(count); }

std::int64_t kernel_time(const SweptDevice& device) {
  return device.row.parts[Cause::kernel] + device.row.parts[Cause::communication];
}

// A process often touches a GPU that it does not work on.
Devices working_devices(std::vector<SweptDevice>& devices) {
  const auto most = kernel_time(*std::ranges::max_element(devices, {}, kernel_time));
  Devices working;
  for (auto& device : devices) {
    if (kernel_time(device) >= most / 10) working.push_back(&device);
  }
  return working;
}

class Describer {
 public:
  explicit Describer(const NameTable& names) : names_(names) {}

  Breakdown breakdown(const DeviceSweep::Sums& sums) {
    Breakdown listed{.launches = real(sums.launches), .waits = real(sums.waits)};
    for (const auto cause : all_causes) listed.parts[cause] = real(sums.parts[cause]);
    std::map<std::string_view, DeviceSweep::Sum> classes;
    for (const auto& [name, sum] : sums.kernels) {
      auto& known = classes_[name];
      if (known.empty()) known = class_of_kernel(names_.text(name));
      classes[known].calls += sum.calls;
      classes[known].total_ns += sum.total_ns;
    }
    auto& all = listed.contributors;
    for (const auto& [source, sum] : sums.others) {
      all.push_back({source.cause, names_.text(source.name), real(sum.calls), real(sum.total_ns), real(sum.exposed_ns),
                     static_cast<double>(sum.bytes), source.is_pageable});
    }
    // Markers may have a name for each call.
    constexpr std::size_t most_listed = 40;
    std::ranges::sort(
        all, {}, [](const Contributor& each) { return std::tuple(-each.exposed_ns, std::string_view(each.name)); });
    all.resize(std::min(all.size(), most_listed));
    for (const auto& [name, sum] : classes)
      all.push_back({Cause::kernel, std::string(name), real(sum.calls), real(sum.total_ns)});
    return listed;
  }

 private:
  const NameTable& names_;
  std::unordered_map<aorta_name, std::string_view> classes_;
};

std::vector<StepPoint> sample_times(const StepEdges& edges) {
  constexpr std::size_t most_points = 100;
  const auto stride = edges.count() / most_points + 1;
  std::vector<StepPoint> points;
  for (std::size_t step = 0; step < edges.count(); step += step < 10 ? 1 : stride)
    points.push_back({step, edges.length_ns(step)});
  return points;
}

double deviation_from_sums(double squares, double sum, double count) {
  return count > 1 ? std::sqrt(std::max(0.0, squares - sum * sum / count) / (count - 1)) : 0;
}

double steady_count(const SweptDevice& device) {
  return static_cast<double>(device.sweep.steps().steady_to - device.sweep.steps().steady_from);
}

// What does not average over devices is the first one's.
Steps outline_steps(const SweptDevice& device) {
  const auto& sweep = device.sweep;
  const auto& edges = sweep.steps();
  Steps steps;
  steps.count = edges.count();
  steps.source = edges.source;
  steps.steady_from = edges.steady_from;
  steps.steady_count = edges.steady_to - edges.steady_from;
  steps.left_out_ns = sweep.whole().parts.total() - sweep.steady().parts.total();
  steps.left_out_launches = sweep.whole().launches - sweep.steady().launches;
  double squares = 0;
  for (auto step = edges.steady_from; step < edges.steady_to; ++step)
    squares += std::pow(real(edges.length_ns(step)), 2);
  steps.step_deviation_ns = deviation_from_sums(squares, real(sweep.steady().parts.total()), steady_count(device));
  for (const auto cause : all_causes)
    steps.part_deviations_ns.push_back(
        deviation_from_sums(sweep.squares()[cause], real(sweep.steady().parts[cause]), steady_count(device)));
  steps.times = sample_times(edges);
  steps.typical_step = sweep.typical_step();
  return steps;
}

void add_kernels_of_a_step(const Devices& devices, const NameTable& names, Summary& summary) {
  std::unordered_map<std::string_view, KernelRow*> rows;
  for (auto& row : summary.kernels) rows[row.name] = &row;
  for (const auto* device : devices) {
    const auto add = [&](aorta_name name, const DeviceSweep::Sum& sum) {
      const auto row = rows.find(names.text(name));
      if (row == rows.end()) return;
      const auto steps = steady_count(*device) * static_cast<double>(devices.size());
      row->second->step_calls += real(sum.calls) / steps;
      row->second->step_ns += real(sum.total_ns) / steps;
    };
    for (const auto& [name, sum] : device->sweep.steady().kernels) add(name, sum);
    for (const auto& [source, sum] : device->sweep.steady().others) add(source.name, sum);
  }
}

// The last rank to join a collective waits least, so the shortest of its lengths is the transfer. This needs no clock
// in common.
void separate_collective_waits(const Devices& devices) {
  if (devices.size() < 2) return;
  for (const auto& [name, own] : devices.front()->sweep.collectives()) {
    auto shortest = own;
    const auto matches = [&, name = name](const SweptDevice* device) {
      const auto found = device->sweep.collectives().find(name);
      if (found == device->sweep.collectives().end() || found->second.size() != shortest.size()) return false;
      std::ranges::transform(shortest, found->second, shortest.begin(), [](auto a, auto b) { return std::min(a, b); });
      return true;
    };
    if (!std::ranges::all_of(devices, matches)) continue;
    const auto transfer = std::accumulate(shortest.begin(), shortest.end(), std::int64_t{0});
    for (auto* device : devices) {
      const auto& lengths = device->sweep.collectives().at(name);
      auto& row = device->row;
      row.collective_transfer_ns = row.collective_transfer_ns.value_or(0) + transfer;
      row.collective_wait_ns =
          std::accumulate(lengths.begin(), lengths.end(), row.collective_wait_ns.value_or(0) - transfer);
    }
  }
}

std::optional<std::int64_t> awaited_rank(Devices devices) {
  if (!devices.front()->row.collective_wait_ns) return std::nullopt;
  const auto wait = [](const SweptDevice* device) { return real(device->row.collective_wait_ns.value_or(0)); };
  std::ranges::sort(devices, {}, wait);
  const auto& least = *devices.front();
  const auto counted = (least.sweep.steps().count() > 0 ? least.sweep.steady() : least.sweep.whole()).parts.total();
  const bool stands_out = wait(devices[1]) - wait(&least) > std::max(0.01 * real(counted), wait(&least));
  return stands_out && least.row.rank != devices[1]->row.rank ? least.row.rank : std::nullopt;
}

}  // namespace

void add_timeline_figures(std::vector<SweptDevice>& devices, const NameTable& names, Summary& summary) {
  auto& timeline = summary.timeline.emplace();
  for (auto& device : devices) device.row.parts = device.sweep.whole().parts;
  std::ranges::stable_sort(
      devices, {}, [](const SweptDevice& each) { return std::tie(each.row.rank, each.row.host, each.row.device); });
  auto working = working_devices(devices);
  separate_collective_waits(working);
  timeline.awaited_rank = awaited_rank(working);
  for (const auto& device : devices) timeline.devices.push_back(device.row);

  Describer describer(names);
  for (const auto* device : working)
    timeline.whole.add(describer.breakdown(device->sweep.whole()), 1 / static_cast<double>(working.size()));
  const auto all_working = working.size();
  std::erase_if(working, [](const SweptDevice* each) {
    return each->sweep.steps().steady_from >= each->sweep.steps().steady_to;
  });
  if (2 * working.size() <= all_working) return;
  auto& steps = timeline.steps.emplace(outline_steps(*working.front()));
  for (const auto* device : working)
    steps.add(describer.breakdown(device->sweep.steady()),
              1 / (steady_count(*device) * static_cast<double>(working.size())));
  add_kernels_of_a_step(working, names, summary);
}

}  // namespace aorta
