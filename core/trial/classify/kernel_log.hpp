#pragma once

#include <string>

#include "support/files.hpp"

namespace aorta {

// The Linux kernel's log, through one descriptor that stays open for the whole sweep. It is /dev/kmsg, or the
// growing file that AORTA_KERNEL_LOG names, for containers that mount the host's log instead.
class KernelLog {
 public:
  // Warns if the log cannot be read.
  KernelLog();

  // The lines written since the last call, up to 4 MiB.
  std::string read_new_lines();

 private:
  UniqueFd file_;
};

}  // namespace aorta
