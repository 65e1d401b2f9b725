#pragma once

#include <cstdint>

namespace aorta {

// On the machine, and within the limits of this process's control group and of those above it.
std::int64_t free_memory_bytes();

}  // namespace aorta
