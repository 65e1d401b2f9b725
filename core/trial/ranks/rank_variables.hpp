#pragma once

#include <cstdint>
#include <optional>

// How a process learns its rank: each launcher sets variables of its own.
#include "core/model/recording.hpp"

namespace aorta {

enum class LauncherKind { other, mpi, srun, torchrun };
constexpr auto names_of(LauncherKind /*any*/) { return std::array{"other", "mpi", "srun", "torchrun"}; }

struct Rank {
  std::int64_t number = 0;
  std::optional<std::int64_t> size{};
  bool is_doubtful = false;  // only RANK is set, which may as well be that of a matrix
};

// This process's rank. Launchers nest and their variables are inherited, so those of `started_by` come first.
std::optional<Rank> own_rank(LauncherKind started_by = LauncherKind::other);

}  // namespace aorta
