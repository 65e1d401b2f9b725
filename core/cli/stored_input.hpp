#pragma once

#include "core/cli/shared_flags.hpp"
#include "core/store/manifest.hpp"

namespace aorta {

// A stored run, under the window and filter flags. Its raw files are read again where those flags are given, and where
// a trial of aorta 1.0.0 has no timeline. Nothing in the run directory changes.
Run open_run_with_flags(const std::string& folder, const Manifest& manifest, Node recipe, const Arguments& arguments,
                        PluginContext& context);

}  // namespace aorta
