#include "core/trial/disk_watch.hpp"

#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>

#include "support/error.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// About what a build writes between two looks.
constexpr std::uint64_t nearly_full_bytes = 16U << 20U;
constexpr std::uint64_t nearly_full_files = 16;

bool is_nearly_full(const std::string& folder) {
  struct statvfs disk {};
  if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0 || (disk.f_flag & ST_RDONLY) != 0) return false;
  const auto free_bytes = (::geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize;
  return free_bytes < nearly_full_bytes || (disk.f_files > 0 && disk.f_favail < nearly_full_files);
}

}  // namespace

DiskWatch::DiskWatch(Strings folders) : folders_(std::move(folders)) {
  std::ranges::replace(folders_, std::string(), std::string("."));
  folders_.push_back(environment_value("TMPDIR").value_or("/tmp"));
}

void DiskWatch::look() {
  if (const auto found = std::ranges::find_if(folders_, is_nearly_full); found != folders_.end()) full_ = *found;
}

void DiskWatch::throw_if_one_filled(std::string_view output) {
  look();
  if (full_) throw SystemError(text_of("a build failed with hardly any room left in {}", *full_), ENOSPC);
  for (const char* words : {"No space left on device", "Disk quota exceeded"}) {
    if (has_text(output, words)) throw SystemError(text_of("a build failed with \"{}\"", words), ENOSPC);
  }
}

}  // namespace aorta
