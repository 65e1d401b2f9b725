#include "core/sweep/setup_watch.hpp"

#include <deque>
#include <thread>

#include "core/store/manifest.hpp"
#include "core/sweep/setup_hints.hpp"
#include "core/trial/inputs.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// Below each folder, nearest first. A working directory may hold a whole data set.
constexpr std::size_t most_entries_seen = 100'000;
constexpr std::int64_t longest_log_compared = 16 << 20;
// A clash mostly shows between the first two cells. After so many, looking must be cheap beside building.
constexpr std::size_t setups_always_watched = 16;

// A link to a folder counts as a file that holds its target.
void stamp_files_below(const std::string& top, std::set<std::string>& visited,
                       std::map<std::string, FileStamp>& stamps) {
  std::size_t seen = 0;
  for (std::deque<std::string> folders{top}; !folders.empty() && seen < most_entries_seen; folders.pop_front()) {
    if (!visited.insert(folders.front()).second) continue;
    const auto names = list_folder(folders.front());
    if (contains(names, manifest_name) && is_run_directory(folders.front())) continue;
    for (const auto& name : first_of(names, most_entries_seen / 10)) {
      ++seen;
      auto path = path_join(folders.front(), name);
      if (const auto stamp = stamp_of(path)) {
        stamps.emplace(std::move(path), *stamp);
      } else if (name != ".git" && name != "__pycache__" && is_folder(path)) {
        if (is_real_folder(path)) {
          folders.push_back(path);
          continue;
        }
        const auto target = real_path(path);
        stamps.emplace(path, FileStamp{.inode = std::hash<std::string>()(target)});
        if (!top.starts_with(target)) folders.push_back(target);
      }
    }
  }
}

std::map<std::string, FileStamp> stamp_files(const std::set<std::string>& folders) {
  std::map<std::string, FileStamp> stamps;
  std::set<std::string> visited;
  for (const auto& folder : folders) stamp_files_below(folder, visited, stamps);
  // aorta's own output may be going into one of them.
  for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    if (is_regular_file(stream)) stamps.erase(real_path(stream));
  }
  return stamps;
}

// A file that is written twice within one tick of the file system's clock may keep its stamp.
void wait_for_the_next_tick(const std::map<std::string, FileStamp>& stamps) {
  constexpr double tick_seconds = 0.01;
  FileStamp newest;
  for (const auto& [path, stamp] : stamps) newest = stamp.changed_ns > newest.changed_ns ? stamp : newest;
  if (newest.age_seconds() < tick_seconds) std::this_thread::sleep_for(std::chrono::duration<double>(tick_seconds));
}

}  // namespace

std::string state_of_built_file(const std::string& path) {
  return is_folder(path) ? real_path(path) : content_digest(path);
}

bool SetupWatch::is_worth_a_look() const {
  return built_.size() < setups_always_watched || seconds_looking_ < seconds_building_ / 4;
}

void SetupWatch::begin(const Cell& cell) {
  const double started = monotonic_seconds();
  before_.reset();
  if (!cell.setup.empty() && is_worth_a_look()) before_ = stamp_files(folders_ = folders_in_reach(cell));
  if (before_) wait_for_the_next_tick(*before_);
  began_ = monotonic_seconds();
  seconds_looking_ += began_ - started;
}

std::optional<SetupWatch::Clash> SetupWatch::end(std::size_t place, const Cell& cell, bool has_succeeded) {
  const double ended = monotonic_seconds();
  seconds_building_ += ended - began_;
  if (!before_ && (!cell.setup.empty() || built_.size() >= setups_always_watched)) return std::nullopt;
  Built latest{place, &cell, {}, !cell.folder.empty()};
  const auto before = std::exchange(before_, std::nullopt).value_or(Stamps());
  for (const auto& [path, stamp] : cell.setup.empty() ? Stamps() : stamp_files(folders_)) {
    const auto old = before.find(path);
    if ((old == before.end() || old->second != stamp) && !is_by_product(path)) latest.files.push_back(path);
  }
  for (const auto& [word, path] : programs_named(cell))
    latest.has_own_program |= contains(latest.files, real_path(path));
  std::optional<Clash> clash;
  for (const auto& path : latest.files) {
    if (const auto found = clash_over(path, latest, before); found && (!clash || found->is_likely)) clash = found;
    if (clash && clash->is_likely) break;
  }
  // One that failed may have spoilt another's files, but has no trials of its own.
  if (!has_succeeded) return clash;
  if (latest.files.empty()) clash = find_unseen_difference(latest, before);
  for (const auto& path : latest.files)
    written_[path] = {place, or_none(stamp_of(path)).size, state_of_built_file(path)};
  built_.push_back(std::move(latest));
  seconds_looking_ += monotonic_seconds() - ended;
  return clash;
}

std::optional<SetupWatch::Clash> SetupWatch::clash_over(const std::string& path, const Built& latest,
                                                        const Stamps& before) const {
  const auto earlier = written_.find(path);
  if (earlier == written_.end()) {
    // The earlier cells took it as they found it, unless it is this cell's own, from an earlier sweep.
    if (built_.empty() || !before.contains(path) || !is_loaded_as_code(path)) return std::nullopt;
    const auto& victim = built_.back();
    if (OwnNames(*latest.cell, *victim.cell).include(path) && !seems_to_read(*victim.cell, path)) return std::nullopt;
    return Clash{victim.place, latest.place, path, victim.has_own_program};
  }
  const auto& [cell, size, state] = earlier->second;
  if (state_of_built_file(path) == state) return std::nullopt;
  const auto& victim = *std::ranges::find(built_, cell, &Built::place);
  Clash clash{cell, latest.place, path, victim.has_own_program};
  if (is_folder(path) || seems_to_read(*victim.cell, path)) return clash;
  const bool is_code = is_loaded_as_code(path);
  const bool was_added_to = size > 0 && size < or_none(stamp_of(path)).size && size <= longest_log_compared &&
                            sha256(try_read_file(path, static_cast<std::size_t>(size)).value_or("")) == state;
  if (!is_code && (was_added_to || victim.has_own_program)) return std::nullopt;
  // A cell with files of its own hardly needs a header, a note, or a library of which it has kept a copy.
  const OwnNames own(*victim.cell, *latest.cell);
  clash.is_likely = std::ranges::none_of(victim.files, [&](const std::string& file) {
    return own.include(file) && (!is_code || is_compiled(path) || base_name(file) == base_name(path));
  });
  return clash;
}

// The latest setup wrote nothing. Either its build found itself up to date, or it acts on something out of sight, as
// one that sets the GPU's clock does.
std::optional<SetupWatch::Clash> SetupWatch::find_unseen_difference(const Built& latest, const Stamps& files) const {
  const auto& cell = *latest.cell;
  const bool is_a_build = runs_a_build_tool(cell);
  for (const auto& twin : first_of(built_, setups_always_watched)) {
    const bool is_alike = differ_only_in_setup(*twin.cell, cell);
    const bool must_rebuild = is_a_build ? build_differently(*twin.cell, cell) : !twin.files.empty() && is_alike;
    if (is_alike && !must_rebuild) return Clash{twin.place, latest.place};
    const OwnNames own(cell, *twin.cell);
    const auto is_own = [&](const auto& file) { return own.include(file.first); };
    if (must_rebuild && (is_alike || std::ranges::none_of(files, is_own)))
      fail(
          "cells {} and {} ask for different builds, but the setup of the second wrote no file, so both would measure "
          "the same one. Make the setup build every time, as `make -B` does, or give each cell its own file.",
          twin.cell->name, cell.name);
  }
  return std::nullopt;
}

}  // namespace aorta
