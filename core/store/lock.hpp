#pragma once

#include <optional>
#include <string>

#include "support/files.hpp"
#include "support/value.hpp"

namespace aorta {

class Fields;

// What the lock file says of the sweep that is writing a run directory.
struct LockHolder {
  std::int64_t pid = 0;
  std::string host;
  std::string started_at;
  bool took_kernel_lock = false;

  void fields(Fields& field);
};

// The right to write a run directory. The kernel holds the lock, so it ends with its holder however that dies.
class RunLock {
 public:
  // Throws if another sweep has it.
  explicit RunLock(const std::string& run_folder);
  RunLock(const RunLock&) = delete;
  RunLock& operator=(const RunLock&) = delete;
  ~RunLock();

  // The directory has been renamed, with the lock file in it.
  void moved_to(const std::string& run_folder);

 private:
  std::string path_;
  UniqueFd file_;
};

std::optional<LockHolder> lock_holder(const std::string& run_folder);

}  // namespace aorta
