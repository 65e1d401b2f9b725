#include "support/file_version.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <map>
#include <mutex>

#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace aorta {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;

std::string read_digest(const std::string& path, std::int64_t size) {
  if (size <= 64 * mebibyte || read_file(path, 4) == "\177ELF") return sha256_of_file(path);
  const auto file = open_file(path, O_RDONLY);
  std::string ends(2 * mebibyte, '\0');
  read_at(file.get(), ends.data(), mebibyte, 0, path);
  read_at(file.get(), &ends[mebibyte], mebibyte, static_cast<std::uint64_t>(size - mebibyte), path);
  return sha256(ends + std::to_string(size));
}

}  // namespace

double FileStamp::age_seconds() const {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration<double>(now - std::chrono::nanoseconds(changed_ns)).count();
}

std::optional<FileStamp> stamp_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileStamp{status.st_ino, status.st_size, status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

std::string content_digest(const std::string& path) {
  static std::map<std::string, std::pair<FileStamp, std::string>> known;
  static std::mutex mutex;  // trials may run side by side
  const std::lock_guard lock(mutex);
  const auto stamp = stamp_of(path);
  if (!stamp) return "unreadable";
  if (const auto entry = known.find(path); entry != known.end() && entry->second.first == *stamp)
    return entry->second.second;
  // A quick rebuild of a small, new file could leave its stamp as it is.
  const bool is_settled = stamp->size >= mebibyte || stamp->age_seconds() > 2;
  try {
    auto digest = read_digest(path, stamp->size);
    if (is_settled) known[path] = {*stamp, digest};
    return digest;
  } catch (const SystemError&) {
    return "unreadable";
  }
}

}  // namespace aorta
