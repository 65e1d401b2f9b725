#pragma once

#include <aorta/collector.hpp>

namespace aorta::nsys {

// Launches and their time in nanoseconds. Files that agree in both describe one run.
using KernelSum = std::pair<std::uint64_t, std::int64_t>;

// Plain or compressed.
bool is_export(const std::string& path);
// Messages call it `label`. Throws Error if it is damaged.
KernelSum read_export(const std::string& path, const std::string& label, const sdk::Call& call, const sdk::Sink& sink);

}  // namespace aorta::nsys
