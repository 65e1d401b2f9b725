#pragma once

#include <optional>

#include "support/text.hpp"

namespace aorta {

// Tells a build that is broken from one that ran out of disk space. The difference matters most to a bisection, which
// would skip the commit. Looking afterwards is not enough: a linker removes what it could not finish, and its message
// may not have fitted on the disk either.
class DiskWatch {
 public:
  static constexpr double interval_seconds = 0.05;

  // It watches the disks of these folders, and that of temporary files. An empty name is the working directory.
  explicit DiskWatch(Strings folders);

  // To be called now and then while the work goes on.
  void look();
  // For work that has failed, with the end of what it printed. Throws a SystemError.
  void throw_if_one_filled(std::string_view output);

 private:
  Strings folders_;
  std::vector<double> rooms_;        // the bytes free in each, at the last look
  std::optional<std::string> full_;  // a folder whose disk was seen nearly full
};

}  // namespace aorta
