#include "core/store/layout.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "support/error.hpp"

namespace aorta {
namespace {

constexpr std::string_view record_prefix = "trial_d0_m0_t";

}  // namespace

TrialPaths::TrialPaths(std::string cell, std::int64_t trial)
    : index(trial),
      cell_folder(std::move(cell)),
      records_folder(path_join(cell_folder, records_folder_name)),
      logs_folder(text_of("{}/trial_{}", cell_folder, index)),
      artifact_root(text_of("{}/{}{}", records_folder, record_prefix, index)) {}

std::optional<std::int64_t> index_of_record(std::string_view file_name) {
  if (!file_name.starts_with(record_prefix) || !file_name.ends_with(".json")) return std::nullopt;
  return parse_integer(file_name.substr(record_prefix.size(), file_name.size() - record_prefix.size() - 5));
}

std::string rank_folder_name(std::int64_t rank) { return text_of("rank_{}", rank); }

bool is_real_folder(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool ensure_real_folder(const std::string& path) {
  if (is_real_folder(path)) return true;
  // Trials that run side by side make their cell's folders at the same moment.
  const auto make = [&] { return ::mkdir(path.c_str(), 0777) == 0 || (errno == EEXIST && is_real_folder(path)); };
  if (!make() && (errno != EEXIST || ::unlink(path.c_str()) != 0 || !make())) fail_errno("create the folder", path);
  return false;
}

Strings list_artifacts(const std::string& folder) {
  return is_real_folder(folder) && real_path(folder) == folder ? list_files(folder) : Strings();
}

}  // namespace aorta
