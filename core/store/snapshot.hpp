#pragma once

#include <string>
#include <string_view>

#include "support/value.hpp"

namespace aorta {

// Host, GPUs, driver, ROCm and CUDA versions, and the variables that steer GPU software. It never holds a secret:
// only known families of variables are read, less those that look like credentials.
Value take_snapshot();
Value::Array find_gpus();
std::string describe_gpu(const Value& gpu);
Value relevant_variables();

bool looks_like_secret(std::string_view name, std::string_view value);

// Now, in a strftime format.
std::string utc_time(const char* format);

}  // namespace aorta
