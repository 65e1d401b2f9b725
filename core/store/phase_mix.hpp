#pragma once

#include "core/store/run.hpp"

namespace aorta {

// A server's recording catches prefills and decoding steps in whatever proportion the requests happened to come. So
// that like is compared with like, this gives every trial's mean step the same proportions: those of all the trials
// together. False if there is no phase that all of them have.
bool even_out_phases(Run& run);

}  // namespace aorta
