#pragma once

#include "schemas/results/results.hpp"
#include "support/files.hpp"

namespace aorta {

// The results on their way to the reporters: the whole document, a NUL, its outline and a NUL. The document can be
// larger than memory, so it is written piece by piece to a file in `folder`, which has no name.
class ResultsFile {
 public:
  ResultsFile(const Results& results, const std::string& folder);

  int descriptor() const { return file_.get(); }
  std::uint64_t size() const { return open_file_size(file_.get()); }
  std::uint64_t outline_offset() const { return outline_offset_; }

 private:
  UniqueFd file_;
  std::uint64_t outline_offset_ = 0;
};

}  // namespace aorta
