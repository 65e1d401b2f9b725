#pragma once

#include "core/store/run.hpp"

namespace aorta {

// One or two sentences, which start in lower case so that "Caution: " or "warning: " can go before them.
std::string describe_caution(const Caution& caution, const Run& run);

}  // namespace aorta
