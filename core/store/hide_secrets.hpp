#pragma once

#include "core/store/run.hpp"

namespace aorta {

// Takes credentials out of all that the run holds of users' text: its recipe, its cells, and what it quotes from their
// logs. Reports and summaries are made from a Run alone, so no reporter has to remember this.
void hide_secrets(Run& run);

}  // namespace aorta
