#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/recipe/node.hpp"
#include "support/expression.hpp"

namespace aorta {

struct BuiltInDetector {
  const char* id;
  const char* description;
  const char* pattern = nullptr;  // for the kernel log in tier 3, for the command's output in tier 4
};
std::span<const BuiltInDetector> built_in_detectors();

struct CustomPattern {
  std::string id;  // "custom:<id>"
  Regex regex;
  std::optional<Expression> condition{};
  std::string on_match = "fail";
  bool required_for_pass = false;
};

struct DetectorSettings {
  std::vector<CustomPattern> patterns;
  Strings disabled_tiers;  // sorted
  Strings disabled_ids;    // sorted
  double hang_window = 30;
  double hang_grace = 60;
  bool hang_kills = false;
  bool vram_growth = true;

  bool tier_enabled(std::string_view tier) const { return !contains(disabled_tiers, tier); }
  bool enabled(std::string_view id) const;
};

// Reads the detector keys of a recipe's top level.
DetectorSettings read_detector_settings(const Node& root);

}  // namespace aorta
