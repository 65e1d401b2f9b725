#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace aorta {

// Differs once a file has been written or replaced, unless that happened within one tick of the file system's clock.
struct FileStamp {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t changed_ns = 0;  // since 1970

  bool operator==(const FileStamp&) const = default;
  double age_seconds() const;
};

// Nothing unless it is a regular file, or a link to one.
std::optional<FileStamp> stamp_of(const std::string& path);

// SHA-256 of a file's contents, or "unreadable". An unchanged file is not read again. Of a file over 64 MiB that is
// no program, only the size and the two ends count.
std::string content_digest(const std::string& path);

}  // namespace aorta
