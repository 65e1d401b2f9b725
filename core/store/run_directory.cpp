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

Value RunDirectory::read_cell_file(const Cell& cell) const {
  const auto path = path_join(cell_folder(cell), cell_file_name);
  if (!path_exists(path)) return {};
  try {
    return read_json_file(path);
  } catch (const Error&) {
    return Value::Object();  // matches no identity, so the run is set aside
  }
}

void RunDirectory::write_cell_file(const Cell& cell, const Value& contents) const {
  ensure_real_folder(cell_folder(cell));
  const auto path = path_join(cell_folder(cell), cell_file_name);
  const auto text = to_json(contents);
  // Replacing a file makes ext4 flush it, which a resume of thousands of cells would wait for.
  if (!is_regular_file(path) || try_read_file(path) != text) write_file(path, text);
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
