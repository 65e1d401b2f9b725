#include "core/trial/disk_watch.hpp"

#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <utility>

#include "support/error.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

constexpr double nearly_full_bytes = 16U << 20U;
constexpr std::uint64_t nearly_full_files = 16;

// Infinite where that is not known.
double room_in(const std::string& folder) {
  struct statvfs disk {};
  if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0 || (disk.f_flag & ST_RDONLY) != 0) return HUGE_VAL;
  if (disk.f_files > 0 && disk.f_favail < nearly_full_files) return 0;
  return static_cast<double>((::geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize);
}

}  // namespace

DiskWatch::DiskWatch(Strings folders) : folders_(std::move(folders)) {
  std::ranges::replace(folders_, std::string(), std::string("."));
  folders_.push_back(environment_value("TMPDIR").value_or("/tmp"));
  for (const auto& folder : folders_) rooms_.push_back(room_in(folder));
}

void DiskWatch::look() {
  for (std::size_t at = 0; at < folders_.size(); ++at) {
    const double before = std::exchange(rooms_[at], room_in(folders_[at]));
    // At its present pace, the work may fill the disk and clear up again before the next look.
    const double pace = std::isfinite(before) ? std::max(0.0, before - rooms_[at]) : 0;
    if (rooms_[at] < nearly_full_bytes + 2 * pace) full_ = folders_[at];
  }
}

void DiskWatch::throw_if_one_filled(std::string_view output) {
  look();
  if (full_) throw SystemError(text_of("a build failed with hardly any room left in {}", *full_), ENOSPC);
  for (const char* words : {"No space left on device", "Disk quota exceeded"}) {
    if (has_text(output, words)) throw SystemError(text_of("a build failed with \"{}\"", words), ENOSPC);
  }
}

}  // namespace aorta
