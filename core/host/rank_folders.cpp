#include "core/host/rank_folders.hpp"

#include "core/measure/ranks.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

std::optional<std::int64_t> rank_in_name(const std::string& folder) {
  const auto name = lower(base_name(folder));
  if (!name.starts_with("rank")) return std::nullopt;
  const auto digits = name.substr(name.starts_with("rank_") || name.starts_with("rank-") ? 5 : 4);
  const auto rank = std::ranges::all_of(digits, is_digit) ? parse_integer(digits) : std::nullopt;
  return rank && *rank < max_ranks ? rank : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> RankFolders::rank_of(const std::string& file) const {
  for (auto end = file.rfind('/'); end != std::string::npos && end > 0; end = file.rfind('/', end - 1)) {
    const auto folder = file.substr(0, end);
    const auto rank = rank_in_name(folder);
    if (rank && (named_files_.contains(file) || std::ranges::binary_search(folders_, folder))) return rank;
  }
  return std::nullopt;
}

std::vector<CollectorInput> RankFolders::split_input(const CollectorInput& input, const Strings& files) const {
  std::map<std::optional<std::int64_t>, Strings> by_rank;
  for (const auto& file : files) by_rank[rank_of(file)].push_back(file);
  std::vector<CollectorInput> inputs;
  for (const auto& [rank, own] : by_rank) {
    inputs.push_back(input);
    inputs.back().files = own;
    inputs.back().rank = rank;
  }
  return inputs;
}

void RankFolders::check_none_missing(const Summary& summary, Strings& warnings) const {
  const auto& present = summary.ranks;
  if (present.empty()) return;
  std::set<std::int64_t> missing;
  for (const auto& folder : folders_) {
    if (const auto rank = rank_in_name(folder)) missing.insert(*rank);
  }
  // One rank alone was asked for alone.
  const auto last = std::clamp(present.back().rank, missing.empty() ? 0 : *missing.rbegin(), max_ranks);
  for (std::int64_t rank = 0; present.size() > 1 && rank < last; ++rank) missing.insert(rank);
  for (const auto& rank : present) missing.erase(rank.rank);
  if (missing.empty()) return;
  warnings.push_back(text_of("there are no kernel records of {}, so the figures cover only the other ranks",
                             name_ranks({missing.begin(), missing.end()})));
}

}  // namespace aorta
