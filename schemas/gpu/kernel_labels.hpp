#pragma once

#include <cstdint>
#include <unordered_map>

#include "support/text.hpp"

namespace aorta {

// Short names for the kernels of one table. Those that would look alike get the words that differ, as in
// "gemm<float, ..> [Tile<256>, true]".
class KernelLabels {
 public:
  KernelLabels(const Strings& all_names, std::size_t limit);

  const std::string& of(const std::string& name) const { return labels_.at(name); }

 private:
  std::unordered_map<std::string, std::string> labels_;
};

// The `name` of each of the first `count` rows, and the one that it `replaces`.
template <typename Rows>
Strings names_in(const Rows& rows, std::size_t count = SIZE_MAX) {
  Strings names;
  for (const auto& row : first_of(rows, count)) {
    names.push_back(row.name);
    if constexpr (requires { row.replaces; }) names.push_back(row.replaces.value_or(""));
  }
  return names;
}

}  // namespace aorta
