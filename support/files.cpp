#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "support/error.hpp"

namespace aorta {
namespace {

namespace fs = std::filesystem;

void check_code(const std::error_code& code, std::string_view action, const std::string& path) {
  if (!code) return;
  errno = code.value();
  fail_errno(action, path);
}

struct stat status_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) status = {};
  return status;
}

}  // namespace

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) ::close(fd_);
}

void UniqueFd::close_checked(const std::string& path) {
  if (::close(std::exchange(fd_, -1)) != 0 && errno != EINTR) fail_errno("write", path);
}

AtomicFile::AtomicFile(std::string path, unsigned mode) : path_(std::move(path)), partial_path_(path_ + ".partial") {
  // O_EXCL, so that a link left under this name is replaced and not written through.
  constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  fd_ = UniqueFd(::open(partial_path_.c_str(), flags, mode));
  if (!fd_.is_open() && errno == EEXIST && ::unlink(partial_path_.c_str()) == 0) {
    fd_ = UniqueFd(::open(partial_path_.c_str(), flags, mode));
  }
  if (!fd_.is_open()) fail_errno("write", path_);
}

AtomicFile::~AtomicFile() {
  if (!partial_path_.empty()) ::unlink(partial_path_.c_str());
}

void AtomicFile::write(std::string_view bytes) { write_all(fd_.get(), bytes, path_); }

void AtomicFile::commit() {
  fd_.close_checked(path_);
  if (::rename(partial_path_.c_str(), path_.c_str()) != 0) fail_errno("write", path_);
  partial_path_.clear();
}

ScratchFolder::ScratchFolder() : path_((fs::canonical(fs::temp_directory_path()) / "aorta-XXXXXX").string()) {
  if (::mkdtemp(path_.data()) == nullptr) fail_errno("create the folder", path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

UniqueFd open_file(const std::string& path, int flags, unsigned mode) {
  UniqueFd fd(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd.is_open()) fail_errno((flags & O_CREAT) != 0 ? "write" : "open", path);
  return fd;
}

UniqueFd open_nameless_file(const std::string& folder) {
  // Network file systems lack O_TMPFILE.
  auto path = path_join(folder, ".aorta-XXXXXX");
  UniqueFd fd(::mkostemp(path.data(), O_CLOEXEC));
  if (!fd.is_open()) fail_errno("write to", folder);
  ::unlink(path.c_str());
  return fd;
}

std::size_t read_at(int fd, char* buffer, std::size_t size, std::uint64_t offset, const std::string& path) {
  std::size_t done = 0;
  while (done < size) {
    const auto count = ::pread(fd, buffer + done, size - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_errno("read", path);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

std::string read_before(int fd, std::uint64_t end, std::size_t most, const std::string& path) {
  std::string bytes(std::min<std::uint64_t>(end, most), '\0');
  bytes.resize(read_at(fd, bytes.data(), bytes.size(), end - bytes.size(), path));
  return bytes;
}

void write_all(int fd, std::string_view bytes, const std::string& path) {
  while (!bytes.empty()) {
    const auto count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_errno("write", path);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::uint64_t open_file_size(int fd) {
  struct stat status {};
  return ::fstat(fd, &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

std::string read_file(const std::string& path, std::size_t limit) {
  const auto fd = open_file(path, O_RDONLY);
  std::string bytes;
  std::size_t used = 0;
  while (used < limit) {
    if (used == bytes.size()) bytes.resize(std::min(limit, std::max<std::size_t>(8192, 2 * used)));
    const auto count = ::read(fd.get(), bytes.data() + used, bytes.size() - used);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_errno("read", path);
    if (count > 0) used += static_cast<std::size_t>(count);
  }
  bytes.resize(used);
  return bytes;
}

std::optional<std::string> try_read_file(const std::string& path, std::size_t limit) {
  if (::access(path.c_str(), R_OK) != 0) return std::nullopt;
  try {
    return read_file(path, limit);
  } catch (const SystemError&) {
    return std::nullopt;
  }
}

void write_file(const std::string& path, std::string_view bytes, unsigned mode) {
  AtomicFile file(path, mode);
  file.write(bytes);
  file.commit();
}

bool path_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }
bool is_folder(const std::string& path) { return S_ISDIR(status_of(path).st_mode); }
bool is_regular_file(const std::string& path) { return S_ISREG(status_of(path).st_mode); }
bool is_executable_file(const std::string& path) { return is_regular_file(path) && ::access(path.c_str(), X_OK) == 0; }
std::uint64_t file_size(const std::string& path) { return static_cast<std::uint64_t>(status_of(path).st_size); }

std::string path_join(std::string_view folder, std::string_view name) {
  if (folder.empty() || name.starts_with('/')) return std::string(name);
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
}

std::string base_name(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string parent_folder(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string absolute_path(const std::string& path) {
  // ".." stays: removing it would change the meaning of a path through a link.
  std::string result = path.starts_with('/') ? "/" : fs::current_path().string();
  for (const auto& part : split(path, "/")) {
    if (part != ".") result = path_join(result, part);
  }
  return result;
}

std::string real_path(const std::string& path) {
  std::error_code code;
  auto result = fs::canonical(path, code).string();
  check_code(code, "find", path);
  return result;
}

void make_folders(const std::string& path) {
  std::error_code code;
  fs::create_directories(path, code);
  check_code(code, "create the folder", path);
}

void rename_path(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) fail_errno("rename", text_of("{} to {}", from, to));
}

void remove_tree(const std::string& path) {
  std::error_code code;
  fs::remove_all(path, code);
  check_code(code, "remove", path);
}

Strings list_folder(const std::string& folder) {
  Strings names;
  std::error_code code;
  for (fs::directory_iterator entry(folder, code), end; entry != end; entry.increment(code)) {
    names.push_back(entry->path().filename().string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Strings list_files(const std::string& folder, FileLinks links) {
  Strings files;
  Strings pending{folder};
  while (!pending.empty()) {
    const auto current = std::move(pending.back());
    pending.pop_back();
    std::error_code code;
    for (fs::directory_iterator entry(current, code), end; entry != end; entry.increment(code)) {
      std::error_code dangling;
      const bool is_link = entry->is_symlink(dangling);
      if (!is_link && entry->is_directory(dangling)) pending.push_back(entry->path().string());
      if ((!is_link || links == FileLinks::follow) && entry->is_regular_file(dangling)) {
        files.push_back(entry->path().string());
      }
    }
    check_code(code, "list", current);
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::optional<std::string> find_program(const std::string& name, std::string_view search_path) {
  if (has_text(name, "/")) return is_executable_file(name) ? std::optional(name) : std::nullopt;
  for (const auto& folder : split(search_path, ":")) {
    auto candidate = path_join(folder, name);
    if (is_executable_file(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace aorta
