#pragma once

#include <map>
#include <memory>

#include "support/files.hpp"

namespace aorta {

// Plain copies of compressed files, for collectors that cannot unpack them. Each copy keeps its file's name, less the
// suffix, and the copies of one folder stay together.
class UnpackedFiles {
 public:
  // Makes a copy of just the start of each file that is compressed, which is enough to recognise it. Returns those.
  Strings unpack_starts(const Strings& files, Strings& warnings);
  const std::string& original_of(const std::string& copy) const { return originals_.at(copy); }
  // Marks it as one that is to be read, and unpacks the rest.
  void complete(const std::string& copy, Strings& warnings);

  // The path to give a collector for this file.
  std::string to_read(const std::string& file) const;
  // With the originals' paths in place of the copies'.
  std::string in_users_terms(std::string message) const;
  // The copies last as long as this does. Null if there are none.
  std::shared_ptr<const ScratchFolder> folder() const { return scratch_; }

 private:
  std::shared_ptr<const ScratchFolder> scratch_;
  std::map<std::string, std::string> originals_;  // by copy
  std::map<std::string, std::string> completed_;  // by original
};

}  // namespace aorta
