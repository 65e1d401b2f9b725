#pragma once

#include <string_view>

namespace aorta {

// The most that a GPU can do, from peaks.toml. A peak that is not known is 0.
struct Peaks {
  double gb_per_s = 0;
  double fp32_tflops = 0;
  double tf32_tflops = 0;
  double fp16_tflops = 0;
  double fp8_tflops = 0;
};

// Throws if a table of peaks is flawed.
Peaks peaks_of(std::string_view gpu_name);

}  // namespace aorta
