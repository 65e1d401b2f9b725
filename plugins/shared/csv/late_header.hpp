#pragma once

#include "plugins/shared/csv/layout.hpp"

namespace aorta::csv {

// A profiler that prints its table puts it after all that the program printed. This finds the first line of the file
// that holds one of `words`, and whose columns `accept` takes.
//
// Every reader is offered every file, so it does not search documents, scripts, binary files, or those that start as a
// recording does.
std::optional<Layout> find_late_header(const std::string& path, const Strings& words,
                                       const std::function<bool(Layout&)>& accept);

}  // namespace aorta::csv
