#include "core/measure/accumulator.hpp"

namespace aorta {

inline Accumulator::Kernel& Accumulator::kernel(aorta_name name, std::int32_t device) {
  for (auto at = name < first_of_name_.size() ? first_of_name_[name] : 0; at != 0; at = kernels_[at - 1].next_of_name) {
    if (kernels_[at - 1].device == device) return kernels_[at - 1];
  }
  return new_kernel(name, device);
}

Accumulator::Kernel& Accumulator::new_kernel(aorta_name name, std::int32_t device) {
  if (name >= first_of_name_.size()) first_of_name_.resize(name + 1);
  const bool kept = rules_.filter.keeps_device(device) && rules_.filter.keeps_name(rules_.names.text(name));
  kernels_.push_back({.name = name, .device = device, .kept = kept, .next_of_name = first_of_name_[name]});
  first_of_name_[name] = static_cast<std::uint32_t>(kernels_.size());
  return kernels_.back();
}

inline void Accumulator::count(Kernel& kernel, const Launch& launch) {
  if (launch.duration_ns < 0) {
    kernel.series.add_untimed();
    return;
  }
  kernel.series.add(launch.duration_ns);
}

void Accumulator::offer(Kernel& kernel, Launch launch) {
  auto& heap = kernel.earliest;
  if (heap.size() < deciding_) {
    heap.push_back(launch);
    std::push_heap(heap.begin(), heap.end());
    return;
  }
  if (launch < heap.front()) {
    std::pop_heap(heap.begin(), heap.end());
    std::swap(heap.back(), launch);
    std::push_heap(heap.begin(), heap.end());
  }
  if (rules_.filter.keeps_launch(deciding_ + 1)) count(kernel, launch);
}

void Accumulator::add(std::span<const aorta_dispatch> records) {
  rules_.records_seen += records.size();
  const bool is_large = rules_.is_large();
  for (const auto& record : records) {
    const bool timed = (record.flags & AORTA_DISPATCH_UNTIMED) == 0;
    const Launch launch{record.dispatch_id, timed ? record.start_ns : 0, timed ? record.end_ns - record.start_ns : -1};
    fingerprints_[AORTA_KIND_KERNEL].add(launch.start_ns, std::max<std::int64_t>(launch.duration_ns, 0));
    overlong_.add(record);
    if (timed) sample_.add(record);
    auto& entry = kernel(record.name, record.device);
    if (!entry.kept) continue;
    if (is_large) entry.series.save_memory();
    if (deciding_ == 0) {
      count(entry, launch);
    } else {
      offer(entry, launch);
    }
  }
}

Series& Accumulator::other(std::uint32_t kind, aorta_name name, bool is_large) {
  auto& series = others_[{kind, name}];
  if (is_large) series.save_memory();
  return series;
}

void Accumulator::add(std::span<const aorta_range> records) {
  rules_.records_seen += records.size();
  const bool is_large = rules_.is_large();
  for (const auto& record : records) {
    fingerprints_.at(record.kind).add(record.start_ns, record.end_ns - record.start_ns);
    other(record.kind, record.name, is_large).add(record.end_ns - record.start_ns);
  }
}

void Accumulator::add(std::span<const aorta_copy> records) {
  rules_.records_seen += records.size();
  const bool is_large = rules_.is_large();
  for (const auto& record : records) {
    fingerprints_[AORTA_KIND_COPY].add(record.start_ns, record.end_ns - record.start_ns);
    if (!rules_.filter.keeps_device(record.device)) continue;
    auto& series = other(AORTA_KIND_COPY, record.name, is_large);
    series.add(record.end_ns - record.start_ns);
    series.add_bytes(record.bytes, record.memory == AORTA_MEMORY_PAGEABLE);
  }
}

void Accumulator::add(std::span<const aorta_total> records) {
  for (const auto& record : records) {
    fingerprints_.at(record.kind).merge({record.calls, static_cast<std::uint64_t>(record.total_ns)});
    if (record.kind != AORTA_KIND_KERNEL) {
      if (record.kind != AORTA_KIND_COPY || rules_.filter.devices.empty())
        other(record.kind, record.name, false).add(record);
      continue;
    }
    if (deciding_ > 0 || !rules_.filter.devices.empty()) {
      fail(
          "the profiler's files hold only totals for each kernel, so the dispatch, device and skip_first filters "
          "cannot be applied. Record a kernel trace, or drop those filters.");
    }
    auto& entry = kernel(record.name, AORTA_NO_DEVICE);
    if (entry.kept) entry.series.add(record);
  }
}

void Accumulator::merge(Accumulator&& other) {
  for (std::size_t kind = 0; kind < fingerprints_.size(); ++kind)
    fingerprints_.at(kind).merge(other.fingerprints_.at(kind));
  overlong_.merge(other.overlong_);
  sample_.merge(other.sample_);
  if (kernels_.empty()) {
    kernels_.swap(other.kernels_);
    first_of_name_.swap(other.first_of_name_);
  }
  for (auto& theirs : other.kernels_) {
    auto& ours = kernel(theirs.name, theirs.device);
    ours.series.merge(std::move(theirs.series));
    for (const auto& launch : theirs.earliest) offer(ours, launch);

    if (rules_.is_large()) ours.series.save_memory();
  }
  for (auto& [key, series] : other.others_)
    this->other(key.first, key.second, rules_.is_large()).merge(std::move(series));
}

void Accumulator::number_launches() {
  for (auto& entry : kernels_) {
    std::sort_heap(entry.earliest.begin(), entry.earliest.end());
    std::uint64_t number = 0;
    for (const auto& launch : std::exchange(entry.earliest, {})) {
      if (rules_.filter.keeps_launch(++number)) count(entry, launch);
    }
  }
}

}  // namespace aorta
