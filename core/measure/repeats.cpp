#include "core/measure/repeats.hpp"

#include <algorithm>

namespace aorta {

namespace {

bool has_records(const Fingerprint& print) { return print.calls > 0 || print.total_ns > 0; }

}  // namespace

const Repeats::Seen* Repeats::find_twin(std::uint32_t kind, const ProcessIdentity& identity,
                                        const Fingerprint& print) const {
  const auto rounding = print.is_in_microseconds() ? std::min(print.total_ns, 1000 * print.calls) : 0;
  const auto among = [&](std::optional<std::uint64_t> pid) {
    const auto first = seen_.lower_bound({pid, kind, print.calls, print.total_ns - rounding});
    const auto last = seen_.upper_bound({pid, kind, print.calls, std::max(print.total_ns, print.total_ns + rounding)});
    const auto twin = std::find_if(first, last, [&](const auto& entry) {
      const auto& other = entry.second;
      // Formats count time from different origins.
      const bool is_alike = print.is_only_totals() ||
                            (print.times != 0 && (print.times == other.times || identity.format != other.format));
      return is_alike && (other.rank == identity.rank || other.rank == AORTA_NO_RANK || identity.rank == AORTA_NO_RANK);
    });
    return twin == last ? nullptr : &twin->second;
  };
  if (identity.pid == 0) return among(std::nullopt);
  const auto* twin = among(identity.pid);
  return twin != nullptr ? twin : among(0);
}

Repeats::Finding Repeats::check(std::uint32_t process, const ProcessIdentity& identity, const Fingerprints& prints) {
  Kinds present;
  for (std::size_t kind = 0; kind < prints.size(); ++kind) present[kind] = has_records(prints.at(kind));
  Finding finding{present};
  bool is_other_run = false;
  for (std::uint32_t kind = AORTA_KIND_KERNEL; kind < prints.size(); ++kind) {
    const auto& print = prints.at(kind);
    if (!finding.fresh[kind]) continue;
    const auto* twin = find_twin(kind, identity, print);
    auto& all = all_timed_.at(kind);
    const bool sums_all = print.is_only_totals() && identity.pid == 0 && identity.rank == AORTA_NO_RANK &&
                          print.calls == all.calls && print.total_ns == all.total_ns;
    if (twin == nullptr && !sums_all) {
      for (const auto pid : {std::optional(identity.pid), std::optional<std::uint64_t>()}) {
        seen_.emplace(std::tuple(pid, kind, print.calls, print.total_ns),
                      Seen{process, identity.rank, print.times, identity.format, present});
      }
      if (!print.is_only_totals()) all.merge(print);
      // With kernels of its own it is another run, whatever else is alike.
      if (kind == AORTA_KIND_KERNEL) is_other_run = true;
      continue;
    }
    if (is_other_run && (twin == nullptr || twin->kinds[AORTA_KIND_KERNEL])) continue;
    finding.repeated = twin != nullptr && !is_other_run ? twin->process : process;
    finding.fresh.reset(kind);
    // With the same kernels it adds only the kinds of records that the other lacks.
    if (kind == AORTA_KIND_KERNEL && twin != nullptr) finding.fresh &= ~twin->kinds;
  }
  return finding;
}

}  // namespace aorta
