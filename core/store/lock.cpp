#include "core/store/lock.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "core/store/layout.hpp"
#include "support/console.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

struct flock whole_file_lock() {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

LockHolder read_holder(const std::string& path) { return try_read_json_file<LockHolder>(path).value_or(LockHolder()); }

bool is_on_local_disk(int fd) {
  constexpr std::array<std::int64_t, 7> local{EXT4_SUPER_MAGIC,      XFS_SUPER_MAGIC,  BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
                                              OVERLAYFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, 0x2FC12FC1 /* ZFS */};
  struct statfs system {};
  return ::fstatfs(fd, &system) == 0 && contains(local, system.f_type);
}

// For a lock file that the kernel says is free. ROCm/aorta takes no kernel lock, and on a shared file system
// another host's may not be visible here. A container has a host name of its own but shares our kernel.
bool may_be_alive(const LockHolder& holder, int fd) {
  if (holder.pid <= 0) return false;
  if (holder.host != host_name()) return !holder.took_kernel_lock || !is_on_local_disk(fd);
  return !holder.took_kernel_lock && (::kill(static_cast<pid_t>(holder.pid), 0) == 0 || errno == EPERM);
}

bool is_still_linked(int fd) {
  struct stat status {};
  return ::fstat(fd, &status) == 0 && status.st_nlink > 0;
}

}  // namespace

void LockHolder::fields(Fields& field) {
  field("pid", pid);
  field("host", host);
  field("started_at", started_at);
  field("kernel_lock", took_kernel_lock);
}

RunLock::RunLock(const std::string& run_folder) : path_(path_join(run_folder, lock_name)) {
  bool locked = false;
  bool contended = false;
  do {  // the holder may remove the file between our opening and locking it
    file_ = open_file(path_, O_RDWR | O_CREAT | O_NOFOLLOW);
    auto lock = whole_file_lock();
    locked = ::fcntl(file_.get(), F_OFD_SETLK, &lock) == 0;
    contended = !locked && (errno == EAGAIN || errno == EACCES);
  } while (locked && !is_still_linked(file_.get()));

  const auto holder = read_holder(path_);
  if (contended || may_be_alive(holder, file_.get())) {
    const auto advice = contended ? "" : text_of(" If that sweep is dead, remove {}.", path_);
    fail("{} is locked by another sweep (pid {} on {}, since {}). Wait for it, or use another --output or --ticket.{}",
         run_folder, holder.pid, holder.host, holder.started_at, advice);
  }
  if (open_file_size(file_.get()) > 0) show_warning("taking over the stale lock of a sweep that died");
  if (::ftruncate(file_.get(), 0) != 0) fail_errno("write", path_);
  write_all(file_.get(), to_json(LockHolder{::getpid(), host_name(), utc_time("%FT%TZ"), locked}), path_);
}

RunLock::~RunLock() { ::unlink(path_.c_str()); }

void RunLock::moved_to(const std::string& run_folder) { path_ = path_join(run_folder, lock_name); }

std::optional<LockHolder> lock_holder(const std::string& run_folder) {
  const auto path = path_join(run_folder, lock_name);
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return std::nullopt;
  auto lock = whole_file_lock();
  const bool held = ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  auto holder = read_holder(path);
  return held || may_be_alive(holder, file.get()) ? std::optional(std::move(holder)) : std::nullopt;
}

}  // namespace aorta
