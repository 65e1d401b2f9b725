#pragma once

#include <optional>
#include <string>

#include "core/recipe/cells.hpp"
#include "core/store/cell_file.hpp"
#include "core/store/lock.hpp"
#include "core/store/manifest.hpp"
#include "core/store/snapshot.hpp"

namespace aorta {

// A run directory that this process has locked for writing.
class RunDirectory {
 public:
  // Creates it if need be. Refuses a folder that holds someone else's files.
  explicit RunDirectory(std::string path);

  // As the user gave it, and with links resolved.
  const std::string& path() const { return path_; }
  const std::string& real() const { return real_; }
  std::string cell_folder(const Cell& cell) const { return path_join(real_, cell.name); }

  // Anything that set_aside() would keep: a run of ours, or of ROCm/aorta.
  bool holds_run() const;
  // Renames the directory to a free sibling name, which it returns, and starts an empty one.
  std::string set_aside();

  // Nothing before the cell has been started. One that is damaged has no identity, so the run is set aside.
  std::optional<CellFile> cell_file(const Cell& cell) const;
  void write(const Manifest& manifest) const;
  void write(const std::string& name, std::string_view bytes) const;
  // Of the host that ran the trials.
  std::optional<Snapshot> snapshot() const;
  void set_snapshot(const std::optional<Snapshot>& snapshot) const;

  // Throws if the directory has been moved away or the disk is full. A trial that met either is not stored.
  void check_usable() const;
  // Syncing each trial would cost more than a short trial does.
  void sync_now_and_then();

 private:
  void open();

  std::string path_;
  std::string real_;
  std::optional<RunLock> lock_;
  UniqueFd folder_;
  double last_sync_ = 0;
};

}  // namespace aorta
