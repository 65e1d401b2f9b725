#pragma once

#include <functional>

#include <string>

#include "core/recipe/recipe.hpp"

namespace aorta {

struct BundleSummary {
  Strings packed;
  Strings left_out;
};

// Packs redacted copies of a run's text files. Links are not followed, and the run itself is not changed.
// `review` may throw, and then no archive appears.
BundleSummary write_bundle(const std::string& folder, const Redaction& redaction, const std::string& archive_path,
                           const std::function<void(const BundleSummary&)>& review);

}  // namespace aorta
