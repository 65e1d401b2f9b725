#pragma once

#include <memory>
#include <optional>

#include "support/files.hpp"

// The one way in for profilers' files, which may be plain, or compressed with gzip or zstd.
namespace aorta {

// A file read from `offset` onward. Offsets count the bytes after unpacking.
class InputFile {
 public:
  explicit InputFile(std::string path, std::uint64_t offset = 0);
  InputFile(InputFile&&) noexcept;
  InputFile& operator=(InputFile&&) noexcept;
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  bool is_compressed() const { return unpacker_ != nullptr; }
  // Fills the buffer unless the file ends first.
  std::size_t read(char* buffer, std::size_t size);
  std::string read(std::size_t size);
  // The compressed stream stopped short, or failed its checksum.
  bool is_damaged() const;

  class Unpacker;

 private:
  std::string path_;
  UniqueFd file_;
  std::unique_ptr<Unpacker> unpacker_;
  std::uint64_t offset_;
};

// False if it cannot be opened.
bool is_compressed_file(const std::string& path);
// The first bytes, unpacked. Empty if it cannot be opened.
std::string head_of_file(const std::string& path, std::size_t size);
// Writes at most `limit` unpacked bytes into a new file. Returns false if the compressed data is damaged.
bool unpack_file(const std::string& from, const std::string& to, std::uint64_t limit = UINT64_MAX);

// "trace.json", for that and for trace.json.gz and trace.json.zst.
std::string without_compression_suffix(std::string name);
// The path itself if it exists, or else that of a compressed copy beside it that does.
std::string plain_or_compressed(const std::string& path);

// For a reader that needs a real file, as SQLite does. A compressed one is unpacked into TMPDIR while this lives.
class PlainFile {
 public:
  // Throws if the compressed data is damaged.
  explicit PlainFile(std::string path);
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::optional<ScratchFolder> scratch_;
};

}  // namespace aorta
