#pragma once

#include <map>

#include <cstdint>

#include "core/store/layout.hpp"
#include "support/file_version.hpp"
#include "support/value.hpp"

// What becomes of a trial's files once they have been read.
namespace aorta {

using FileStamps = std::map<std::string, FileStamp>;

// The files that match `collect_paths` before a trial starts.
FileStamps stamp_matches(const Strings& patterns);

// Applies `collect_paths`, and returns the files found, relative to the trial's folder. A pattern below
// ${AORTA_ARTIFACT_DIR} marks files that are there already. Any other names files to copy into collected/:
// regular files, not links, that are new or have changed since `earlier`.
Strings collect_artifacts(const Strings& patterns, const TrialPaths& paths, const FileStamps& earlier, Strings& notes);

// Deletes what `level` does not keep, never following a link, and returns {level, deleted, freed_bytes}.
// `collected` files count as summaries.
Value apply_retention(const std::string& level, const TrialPaths& paths, const Strings& collected);

}  // namespace aorta
