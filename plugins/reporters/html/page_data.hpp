#pragma once

#include <aorta/plugin.hpp>

#include "schemas/results/results.hpp"
#include "support/json_writer.hpp"

namespace aorta {

// What the page's script draws from: the results, less what it never shows.
void write_page_data(const sdk::Report& report, const Results& results, JsonWriter& writer);

}  // namespace aorta
