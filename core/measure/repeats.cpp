#include "core/measure/repeats.hpp"

#include <algorithm>

namespace aorta {

namespace {

bool has_records(const Fingerprint& print) { return print.calls > 0 || print.total_ns > 0; }

}  // namespace

Repeats::Finding Repeats::check(std::uint32_t process, const ProcessIdentity& identity, const Fingerprints& prints) {
  Kinds present;
  for (std::size_t kind = 0; kind < prints.size(); ++kind) present[kind] = has_records(prints.at(kind));
  Finding finding{present};
  bool is_other_run = false;
  for (std::uint32_t kind = AORTA_KIND_KERNEL; kind < prints.size(); ++kind) {
    const auto& print = prints.at(kind);
    if (!finding.fresh[kind]) continue;
    const auto key = std::tuple(kind, print.calls, print.total_ns);
    const auto rounding = print.is_in_microseconds() ? std::min(print.total_ns, 1000 * print.calls) : 0;
    const auto first = seen_.lower_bound({kind, print.calls, print.total_ns - rounding});
    const auto last = seen_.upper_bound({kind, print.calls, std::max(print.total_ns, print.total_ns + rounding)});
    const auto twin = std::find_if(first, last, [&](const auto& entry) {
      const auto& other = entry.second;
      // Formats count time from different origins.
      const bool is_alike = print.is_only_totals() ||
                            (print.times != 0 && (print.times == other.times || identity.format != other.format));
      return is_alike && (other.pid == identity.pid || other.pid == 0 || identity.pid == 0) &&
             (other.rank == identity.rank || other.rank == AORTA_NO_RANK || identity.rank == AORTA_NO_RANK);
    });
    auto& all = all_timed_.at(kind);
    const bool sums_all = print.is_only_totals() && identity.pid == 0 && identity.rank == AORTA_NO_RANK &&
                          print.calls == all.calls && print.total_ns == all.total_ns;
    if (twin == last && !sums_all) {
      seen_.emplace(key, Seen{process, identity.pid, identity.rank, print.times, identity.format, present});
      if (!print.is_only_totals()) all.merge(print);
      // With kernels of its own it is another run, whatever else is alike.
      if (kind == AORTA_KIND_KERNEL) is_other_run = true;
      continue;
    }
    if (is_other_run && (twin == last || twin->second.kinds[AORTA_KIND_KERNEL])) continue;
    finding.repeated = twin != last && !is_other_run ? twin->second.process : process;
    finding.fresh.reset(kind);
    // With the same kernels it adds only the kinds of records that the other lacks.
    if (kind == AORTA_KIND_KERNEL && twin != last) finding.fresh &= ~twin->second.kinds;
  }
  return finding;
}

}  // namespace aorta
