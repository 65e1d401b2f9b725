#pragma once

#include <map>
#include <optional>
#include <set>

#include "core/model/recording.hpp"
#include "support/text.hpp"

namespace aorta {

// Takes the files below a folder named rank_N, rank-N or rankN for that rank's.
class RankFolders {
 public:
  // `folders` are those at or below the paths given, sorted. One above them says nothing of a folder's files.
  RankFolders(const Strings& folders, const std::set<std::string>& named_files)
      : folders_(folders), named_files_(named_files) {}

  // A collector's input for each rank among its files, and one for the rest.
  std::vector<CollectorInput> split_input(const CollectorInput& input, const Strings& files) const;
  // Warns of ranks that should be in the summary and are not.
  void check_none_missing(const Summary& summary, Strings& warnings) const;

 private:
  std::optional<std::int64_t> rank_of(const std::string& file) const;

  const Strings& folders_;
  const std::set<std::string>& named_files_;
};

}  // namespace aorta
