#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/files.hpp"

// Where things are in a run directory. The tree is ROCm/aorta's, plus run.json and each cell's cell.json.
namespace aorta {

inline constexpr int run_format_version = 1;
inline constexpr const char* manifest_name = "run.json";
inline constexpr const char* lock_name = ".aorta-probe.lock";
inline constexpr const char* snapshot_name = "host_env.json";
inline constexpr const char* resolved_recipe_name = "recipe.resolved.yaml";
inline constexpr const char* summary_name = "run-summary.json";
inline constexpr const char* cell_file_name = "cell.json";
// What Slurm jobs need from aorta, and tell it. It goes when the last of them has been picked up.
inline constexpr const char* jobs_folder_name = ".slurm";
inline constexpr const char* records_folder_name = "_subprocess";

// Whether this is one of the files at the top that no report may replace.
inline bool describes_the_run(std::string_view name) {
  return name == manifest_name || name == snapshot_name || name == resolved_recipe_name;
}

struct TrialPaths {
  TrialPaths(std::string cell, std::int64_t trial);

  std::int64_t index;
  std::string cell_folder;
  std::string records_folder;
  std::string logs_folder;    // the command's AORTA_ARTIFACT_DIR
  std::string artifact_root;  // holds a folder for each collector

  std::string result() const { return logs_folder + "/result.json"; }
  // Written last, so a trial exists once this file does.
  std::string record() const { return artifact_root + ".json"; }
};

// The trial that a file in the records folder belongs to, if it is a record.
std::optional<std::int64_t> index_of_record(std::string_view file_name);

// Below a collector's folder, and below the trial's own.
std::string rank_folder_name(std::int64_t rank);

// A folder, and not a link to one.
bool is_real_folder(const std::string& path);
// Makes the folder, first removing any link or file in its place. True if it was there already.
bool ensure_real_folder(const std::string& path);

// The regular files below `folder`, which must have been given with links resolved. None if the command has since
// swapped any part of that path for a link: what is outside the run directory is never an artifact.
Strings list_artifacts(const std::string& folder);

}  // namespace aorta
