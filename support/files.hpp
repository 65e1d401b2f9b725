#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "support/text.hpp"

// Paths are byte strings. Failures throw SystemError, naming the path.
namespace aorta {

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  UniqueFd(const UniqueFd&) = delete;
  UniqueFd& operator=(const UniqueFd&) = delete;
  ~UniqueFd();

  int get() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }
  // Network file systems report a full disk only here.
  void close_checked(const std::string& path);

 private:
  int fd_ = -1;
};

// A file that appears whole, at commit(), or not at all.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path, unsigned mode = 0666);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  int descriptor() const { return fd_.get(); }
  void write(std::string_view bytes);
  void commit();

 private:
  std::string path_;
  std::string partial_path_;
  UniqueFd fd_;
};

// A private temporary folder, removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

UniqueFd open_file(const std::string& path, int flags, unsigned mode = 0666);
// For reading and writing. It is gone once it is closed.
UniqueFd open_nameless_file(const std::string& folder);
// Fills the buffer unless the file ends first.
std::size_t read_at(int fd, char* buffer, std::size_t size, std::uint64_t offset, const std::string& path);
// The bytes that lead up to the offset `end`, and no more than `most` of them.
std::string read_before(int fd, std::uint64_t end, std::size_t most, const std::string& path);
void write_all(int fd, std::string_view bytes, const std::string& path);
std::uint64_t open_file_size(int fd);

// At most the first `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = std::numeric_limits<std::size_t>::max());
std::optional<std::string> try_read_file(const std::string& path, std::size_t limit = 1U << 20U);
void write_file(const std::string& path, std::string_view bytes, unsigned mode = 0666);

bool path_exists(const std::string& path);
bool is_folder(const std::string& path);
bool is_regular_file(const std::string& path);
bool is_executable_file(const std::string& path);
std::uint64_t file_size(const std::string& path);

std::string path_join(std::string_view folder, std::string_view name);
std::string base_name(std::string_view path);
std::string parent_folder(std::string_view path);
std::string absolute_path(const std::string& path);
// With links resolved.
std::string real_path(const std::string& path);

void make_folders(const std::string& path);
void rename_path(const std::string& from, const std::string& to);
// Never follows a link.
void remove_tree(const std::string& path);

// Names of a folder's entries, sorted; none if it cannot be read.
Strings list_folder(const std::string& folder);
enum class FileLinks { skip, follow };
// Paths of the regular files at any depth, sorted. Links to folders are never followed.
Strings list_files(const std::string& folder, FileLinks links = FileLinks::skip);

// As execvp would find it: a name with a slash is a path, any other is looked up in `search_path`.
std::optional<std::string> find_program(const std::string& name, std::string_view search_path);

}  // namespace aorta
