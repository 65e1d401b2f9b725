#pragma once

#include <map>

#include "core/model/trial.hpp"
#include "core/recipe/cells.hpp"
#include "support/file_version.hpp"

namespace aorta {

// False for what is under /dev, /proc and /sys: /dev/stdout may lead to a file, and /proc changes as it is read.
bool names_plain_file(std::string_view path);

// The paths of the executable, of programs that its arguments name, as behind `env` or `nice`, and of scripts, each
// under the word that the command uses.
NamedList<std::string> programs_named(const Cell& cell);

// Tells a trial's inputs from its outputs, among the files that its `command`, `prepare` and variables name.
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
