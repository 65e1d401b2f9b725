#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/recipe/node.hpp"

namespace aorta {

// The ranks to profile: a recipe's `ranks:`.
struct RankChoice {
  std::vector<std::pair<std::int64_t, std::int64_t>> spans;  // first and last; none means every rank

  bool includes(std::int64_t rank) const;
};

RankChoice read_rank_choice(const Node& node);
// As read_rank_choice takes it back.
std::string rank_choice_text(const RankChoice& choice);

struct SlurmSettings {
  Strings options;  // for sbatch, with the partition, GPUs and time limit among them
  std::int64_t retries = 2;
  std::optional<std::int64_t> rounds_per_job;
  double poll_seconds = 30;  // the longest wait between two looks at the queue
};

// Where trials run, and how many at once.
struct Scaling {
  RankChoice ranks;
  std::optional<std::int64_t> jobs;
  Strings devices;  // each is what one trial sees: "0", or "0,1"
  bool on_slurm = false;
  SlurmSettings slurm;

  // How many trials run at once on this host.
  std::int64_t lanes() const { return jobs.value_or(devices.empty() ? 1 : std::ssize(devices)); }
  Strings devices_in_use() const { return {devices.begin(), devices.begin() + std::min(lanes(), std::ssize(devices))}; }
  // Whether this process runs the trials itself, one after another.
  bool is_serial() const { return !on_slurm && devices.empty() && jobs.value_or(1) == 1; }
};

Scaling read_scaling(const Node& root);

// At spaces outside quotes. Nothing is expanded.
Strings split_words(const Node& node);
// A list of words, or text to split.
Strings read_launcher(const Node& node);

}  // namespace aorta
