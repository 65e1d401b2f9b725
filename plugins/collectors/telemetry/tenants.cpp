#include "tenants.hpp"

#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta::telemetry {
namespace {

// 0 if there is no such process.
std::uint64_t parent_pid(std::uint64_t pid) {
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  const auto stat = try_read_file(text_of("/proc/{}/stat", pid), 512).value_or("");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
  return fields.size() > 1 ? static_cast<std::uint64_t>(parse_integer(fields[1]).value_or(0)) : 0;
}

bool descends_from(std::uint64_t pid, const std::vector<std::uint64_t>& roots) {
  while (pid != 0 && !contains(roots, pid)) pid = parent_pid(pid);
  return pid != 0;
}

}  // namespace

bool Tenants::Tenant::falls_under(Claim claim) const {
  return claim == Claim::everyone || (claim == Claim::descendants && descends) ||
         (claim == Claim::newcomers && !was_there_before);
}

void Tenants::add(std::int64_t now_ns, const std::vector<GpuProcess>& processes) {
  for (const auto& process : processes) {
    if (!by_pid_.contains(process.pid)) by_pid_[process.pid] = {descends_from(process.pid, roots_), now_ns == 0};
    if (now_ns > 0) ++by_pid_[process.pid].sightings;
  }
  for (auto& [claim, curve] : memory_) {
    Figure total = 0;
    for (const auto& [pid, mib] : processes) {
      if (total && by_pid_[pid].falls_under(claim)) total = mib ? Figure(*total + *mib) : std::nullopt;
    }
    curve.add(now_ns, total);
  }
}

bool Tenants::any(Claim claim) const {
  return std::ranges::any_of(by_pid_, [&](const auto& entry) { return entry.second.falls_under(claim); });
}

bool Tenants::any_stranger(Claim claim) const {
  // One sighting may be of the last trial's process on its way out, or of ours that ended before we could look it up.
  return claim != Claim::nobody && std::ranges::any_of(by_pid_, [&](const auto& entry) {
           return !entry.second.falls_under(claim) && entry.second.sightings > 1;
         });
}

}  // namespace aorta::telemetry
