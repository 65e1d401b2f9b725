#pragma once

#include <aorta/records.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace aorta {

// The name by which a kernel goes whichever profiler saw it: demangled, with no ".kd" suffix.
std::string canonical_kernel_name(std::string_view raw);

// Interned names of one read. Any thread may use it.
class NameTable {
 public:
  aorta_name intern(std::string_view text, bool is_kernel);
  bool is_valid(aorta_name name) const { return name != 0 && name <= count_.load(std::memory_order_acquire); }
  // Stays valid as long as the table.
  const std::string& text(aorta_name name) const;

 private:
  aorta_name add(std::string text);

  mutable std::mutex mutex_;
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, aorta_name> by_text_;
  std::unordered_map<std::string, aorta_name> by_raw_kernel_name_;
  std::atomic<aorta_name> count_{0};
};

}  // namespace aorta
