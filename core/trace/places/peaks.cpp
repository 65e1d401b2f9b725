#include "core/trace/places/peaks.hpp"

#include "core/recipe/document.hpp"

namespace aorta {

Peaks peaks_of(std::string_view gpu_name) {
  static const auto entries = read_table_entries("AORTA_PEAKS_PATH", "peaks.toml", "gpu");
  for (const auto& entry : entries) {
    entry.allow_keys({"name", "gb_per_s", "tflops"});
    if (!entry.require("name").as_regex().found_in(gpu_name)) continue;
    const auto figure = [](const Node* node, const char* key) {
      return node != nullptr && node->find(key) != nullptr ? node->require(key).as_positive_number() : 0;
    };
    const auto* tflops = entry.find("tflops");
    if (tflops != nullptr) tflops->allow_keys({"fp32", "tf32", "fp16", "fp8"});
    return {figure(&entry, "gb_per_s"), figure(tflops, "fp32"), figure(tflops, "tf32"), figure(tflops, "fp16"),
            figure(tflops, "fp8")};
  }
  return {};
}

}  // namespace aorta
