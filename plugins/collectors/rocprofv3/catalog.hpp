#pragma once

#include <aorta/plugin.hpp>
#include <map>

#include "support/text.hpp"
#include "support/value.hpp"

namespace aorta::rocprofv3 {

// The counters that an installed profiler defines for one architecture.
class CounterCatalog {
 public:
  // Null if the profiler's definitions cannot be found or read, as with ROCm 6.2, which has them in another format.
  static const CounterCatalog* of(const sdk::Call& call, const std::string& profiler,
                                  const std::optional<std::string>& metrics_path, const std::string& architecture);

  const std::string& path() const { return path_; }
  bool has(const std::string& counter) const { return counters_.contains(counter); }
  Strings names() const;
  // How many slots of each hardware block it takes.
  std::map<std::string, int> slots(const std::string& counter) const;

 private:
  struct Definition {
    std::string block;
    std::string expression;
  };

  CounterCatalog(std::string path, const Value& root, const std::string& architecture);

  std::string path_;
  std::map<std::string, Definition> counters_;
};

}  // namespace aorta::rocprofv3
