#include "core/trace/split/figures.hpp"

#include <algorithm>
#include <cmath>

#include "core/measure/kernel_classes.hpp"
#include "core/trace/split/collective_waits.hpp"

namespace aorta {

namespace {

using Devices = std::vector<SweptDevice*>;

double real(std::int64_t count) { return static_cast<double>(count); }

std::int64_t kernel_time(const SweptDevice& device) {
  return device.row.parts[Cause::kernel] + device.row.parts[Cause::communication];
}

// A process often touches a GPU that it does not work on. A rank that never waits is short of kernel time too, and
// counts.
Devices working_devices(std::vector<SweptDevice>& devices) {
  const auto most = kernel_time(*std::ranges::max_element(devices, {}, kernel_time));
  Devices working;
  for (auto& device : devices) {
    if (kernel_time(device) >= most / 10 || device.row.parts[Cause::communication] > 0) working.push_back(&device);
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

double steady_count(const SweptDevice& device) { return static_cast<double>(device.sweep.steps().counted().size()); }

// Collectives and copying kernels too.
template <typename Visit>
void for_each_kernel(const DeviceSweep::Sums& sums, const Visit& visit) {
  for (const auto& [name, sum] : sums.kernels) visit(name, sum);
  for (const auto& [source, sum] : sums.others) {
    if (sum.calls > 0) visit(source.name, sum);
  }
}

std::int64_t computing_ns(const DeviceSweep::Sums& sums) { return sums.parts[Cause::kernel]; }

// What does not average over devices is the first one's.
Steps outline_steps(const SweptDevice& device) {
  const auto& sweep = device.sweep;
  const auto& edges = sweep.steps();
  Steps steps;
  steps.count = edges.count();
  steps.source = edges.source;
  steps.steady_from = edges.steady_from;
  steps.steady_count = edges.counted().size();
  for (auto step = edges.steady_from; step < edges.steady_to; ++step) {
    if (!edges.counts(step)) steps.skipped.push_back(step);
  }
  steps.left_out_kernel_ns = computing_ns(sweep.whole()) - computing_ns(sweep.steady());
  steps.left_out_ns = sweep.whole().parts.total() - sweep.steady().parts.total();
  steps.left_out_launches = sweep.whole().launches - sweep.steady().launches;
  double squares = 0;
  for (const auto step : edges.counted()) squares += std::pow(real(edges.length_ns(step)), 2);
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
    const auto steps = steady_count(*device) * static_cast<double>(devices.size());
    for_each_kernel(device->sweep.steady(), [&](aorta_name name, const DeviceSweep::Sum& sum) {
      const auto row = rows.find(names.text(name));
      if (row == rows.end()) return;
      row->second->step_calls += real(sum.calls) / steps;
      row->second->step_ns += real(sum.total_ns) / steps;
    });
  }
}

// Each is the mean over the devices that have steps of that kind.
std::vector<Phase> describe_phases(const Devices& devices, const NameTable& names, Describer& describer) {
  struct Share {
    const DeviceSweep::Sums* sums;
    double steps;
    bool is_marked;
  };
  NamedList<std::vector<Share>> shares;
  for (const auto* device : devices) {
    const auto& sweep = device->sweep;
    const auto& kinds = sweep.steps().kinds;
    std::map<std::size_t, double> counts;
    for (const auto step : sweep.steps().counted()) ++counts[sweep.steps().kind_of(step)];
    for (const auto& [kind, count] : counts) {
      entry_named(shares, kinds.names.empty() ? "step" : kinds.names[kind])
          .push_back({sweep.by_kind().empty() ? &sweep.steady() : &sweep.by_kind()[kind], count, kinds.are_marked});
    }
  }
  std::vector<Phase> phases;
  for (const auto& [name, own] : shares) {
    auto& phase = phases.emplace_back(Phase{.name = name, .is_marked = own.front().is_marked});
    std::map<std::string, PhaseKernel> kernels;
    for (const auto& share : own) {
      const double weight = 1 / (share.steps * static_cast<double>(own.size()));
      phase.count += share.steps / static_cast<double>(own.size());
      phase.step_ns += weight * real(share.sums->parts.total());
      if (shares.size() == 1) continue;
      (phase.time ? *phase.time : phase.time.emplace()).add(describer.breakdown(*share.sums), weight);
      if (!phase.is_marked) continue;
      for_each_kernel(*share.sums, [&](aorta_name kernel, const DeviceSweep::Sum& sum) {
        auto& entry = kernels.try_emplace(names.text(kernel), PhaseKernel{names.text(kernel)}).first->second;
        entry.calls += weight * real(sum.calls);
        entry.total_ns += weight * real(sum.total_ns);
      });
    }
    phase.count = std::round(phase.count);
    for (auto& [kernel, entry] : kernels) phase.kernels.push_back(std::move(entry));
  }
  return phases;
}

}  // namespace

void add_timeline_figures(std::vector<SweptDevice>& devices, const NameTable& names, Summary& summary) {
  auto& timeline = summary.timeline.emplace();
  for (auto& device : devices) device.row.parts = device.sweep.whole().parts;
  std::ranges::stable_sort(
      devices, {}, [](const SweptDevice& each) { return std::tie(each.row.rank, each.row.host, each.row.device); });
  auto working = working_devices(devices);
  find_collective_waits(working, names, timeline);
  for (const auto& device : devices) timeline.devices.push_back(device.row);

  Describer describer(names);
  for (const auto* device : working)
    timeline.whole.add(describer.breakdown(device->sweep.whole()), 1 / static_cast<double>(working.size()));
  const auto all_working = working.size();
  std::erase_if(working, [](const SweptDevice* each) { return steady_count(*each) == 0; });
  if (2 * working.size() <= all_working) return;
  auto& steps = timeline.steps.emplace(outline_steps(*working.front()));
  for (const auto* device : working)
    steps.add(describer.breakdown(device->sweep.steady()),
              1 / (steady_count(*device) * static_cast<double>(working.size())));
  add_kernels_of_a_step(working, names, summary);
  timeline.phases = describe_phases(working, names, describer);
}

}  // namespace aorta
