#include "core/store/run_directory.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/store/layout.hpp"
#include "support/error.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {

RunDirectory::RunDirectory(std::string path) : path_(std::move(path)) {
  make_folders(path_);
  real_ = real_path(path_);
  open();
  if (holds_run()) return;
  for (const auto& name : list_folder(real_)) {
    if (name.starts_with('.') || name.ends_with(".partial")) continue;
    fail("{} holds files that no sweep wrote, such as '{}'. Use another --output or --ticket.", path_, name);
  }
}

void RunDirectory::open() {
  lock_.emplace(real_);
  folder_ = open_file(real_, O_RDONLY | O_DIRECTORY);
  last_sync_ = monotonic_seconds();
}

bool RunDirectory::holds_run() const {
  return path_exists(path_join(real_, manifest_name)) || path_exists(path_join(real_, snapshot_name));
}

std::string RunDirectory::set_aside() {
  std::string suffix;
  for (int number = 1; suffix.empty() || path_exists(real_ + suffix); ++number)
    suffix = text_of(".previous-{}", number);
  rename_path(real_, real_ + suffix);
  lock_->moved_to(real_ + suffix);
  make_folders(real_);
  open();
  return (path_exists(path_ + suffix) ? path_ : real_) + suffix;
}

std::optional<CellFile> RunDirectory::cell_file(const Cell& cell) const {
  try {
    return read_cell_file(cell_folder(cell));
  } catch (const Error&) {
    return CellFile();
  }
}

void RunDirectory::write(const Manifest& manifest) const { write(manifest_name, to_json(manifest)); }

std::optional<Snapshot> RunDirectory::snapshot() const {
  const auto path = path_join(real_, snapshot_name);
  return path_exists(path) ? std::optional(read_json_file<Snapshot>(path)) : std::nullopt;
}

void RunDirectory::set_snapshot(const std::optional<Snapshot>& snapshot) const {
  if (!snapshot) return remove_tree(path_join(real_, snapshot_name));
  write("environments/local/env.json", to_json(snapshot));
  write(snapshot_name, to_json(snapshot));
}

void RunDirectory::write(const std::string& name, std::string_view bytes) const {
  auto path = real_;
  for (const auto& part : split(name, "/")) {
    if (path != real_) ensure_real_folder(path);
    path = path_join(path, part);
  }
  write_file(path, bytes);
}

void RunDirectory::check_usable() const {
  if (!is_real_folder(real_)) fail("{} was moved or removed while the sweep ran", path_);
  constexpr std::uint64_t least_free_bytes = 65536;
  struct statvfs disk {};
  if (::fstatvfs(folder_.get(), &disk) != 0 || disk.f_blocks == 0) return;
  if ((::geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize >= least_free_bytes) return;
  errno = ENOSPC;
  fail_errno("write to", path_);
}

void RunDirectory::sync_now_and_then() {
  constexpr double interval_seconds = 30;
  if (monotonic_seconds() - last_sync_ < interval_seconds) return;
  ::syncfs(folder_.get());
  last_sync_ = monotonic_seconds();
}

}  // namespace aorta
