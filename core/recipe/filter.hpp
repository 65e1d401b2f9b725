#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/recipe/node.hpp"

namespace aorta {

// Which kernel launches count. Launches are numbered from 1 for each kernel on each device of each process.
struct Filter {
  struct Launches {
    std::uint64_t first;
    std::uint64_t last;
  };

  std::vector<Regex> kernel;           // any may match
  std::vector<Regex> required_kernel;  // all must match; collectors add these
  std::vector<Regex> exclude_kernel;
  std::vector<Launches> dispatch;
  std::vector<std::int32_t> devices;
  std::uint64_t skip_first = 0;
  Strings operators;  // globs; they narrow the operator tree alone

  bool narrows_kernels() const {
    return kernel.size() + required_kernel.size() + exclude_kernel.size() + deciding_launches() > 0;
  }
  bool keeps_name(std::string_view name) const;
  bool keeps_device(std::int32_t device) const { return devices.empty() || contains(devices, device); }
  bool keeps_launch(std::uint64_t number) const;
  // How many of a kernel's earliest launches decide the outcome. All later ones share one fate.
  std::uint64_t deciding_launches() const;
};

Filter read_filter(const Node& node);

}  // namespace aorta
