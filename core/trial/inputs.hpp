#pragma once

#include <map>

#include "core/model/trial.hpp"
#include "core/recipe/cells.hpp"
#include "support/file_version.hpp"

namespace aorta {

// The arguments after the program, and the parts of them that could be inputs, as in --config=FILE or sh -c './a <b'.
Strings possible_paths(const Strings& argv);

// Tells a trial's inputs from its outputs, among the files that its `command` and `prepare` name.
class InputWatch {
 public:
  explicit InputWatch(const Cell& cell);

  // A digest of each file that the trial left alone, and none for each that it wrote.
  NamedFiles finish() const;

 private:
  struct Watched {
    std::string path;
    std::optional<FileStamp> before;
  };
  std::map<std::string, Watched> files_;
};

}  // namespace aorta
