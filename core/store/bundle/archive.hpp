#pragma once

#include <memory>
#include <string>

#include "support/files.hpp"

struct gzFile_s;

namespace aorta {

// Writes a .tar.gz of regular files. It appears at commit().
class Archive {
 public:
  explicit Archive(const std::string& path);

  void add(const std::string& name, const std::string& source_path);
  void commit();

 private:
  void write(std::string_view bytes);
  void write_header(std::string_view name, std::uint64_t size, char type);
  void pad_after(std::uint64_t size);

  std::string path_;
  AtomicFile file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
};

}  // namespace aorta
