#pragma once

#include <string>

#include "support/text.hpp"

namespace aorta::rocprofv3 {

// What the installed version offers. Its help says so more reliably than its version number does.
class Features {
 public:
  explicit Features(std::string program);

  const std::string& program() const { return program_; }
  bool is_known() const { return !help_.empty(); }
  // A wrapper script may have no help, and a dry run no profiler; ROCm 7 is assumed then.
  bool offers(std::string_view word) const { return help_.empty() || has_text(help_, word); }
  // AMD has deprecated writing CSV directly.
  bool writes_csv() const;
  bool is_rocm_7() const { return offers("rocpd"); }
  // Returns the word, or throws if it is not offered.
  std::string required(const std::string& word) const;
  [[noreturn]] void refuse(std::string_view what) const;

 private:
  std::string program_;
  std::string help_;
};

}  // namespace aorta::rocprofv3
