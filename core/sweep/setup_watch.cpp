#include "core/sweep/setup_watch.hpp"

#include <cstring>
#include <deque>
#include <thread>

#include "core/store/manifest.hpp"
#include "core/sweep/checkouts.hpp"
#include "core/sweep/interpreters.hpp"
#include "core/trial/inputs.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

// Below each folder, nearest first. A working directory may hold a whole data set.
constexpr std::size_t most_entries_seen = 100'000;
constexpr std::int64_t longest_log_compared = 16 << 20;
constexpr std::size_t longest_script_read = 65536;
// A clash mostly shows between the first two cells. After so many, looking must be cheap beside building.
constexpr std::size_t setups_always_watched = 16;

// What builds leave behind, and no command loads.
bool is_by_product(const std::string& path) {
  static const Regex by_product(
      R"((?:\.(?:o|obj|a|d|log|out|err|pyc|lock|tmp|swp|ninja|cmake|stamp)|[/.]log\.txt|/log|/\.ninja_\w+|/CMakeCache\.txt|)"
      R"(/Makefile|/compile_commands\.json)$|/CMakeFiles/|\.(?:dist|egg)-info/)");
  return by_product.found_in(path) && !path.ends_with("/a.out");
}

bool is_loaded_as_code(const std::string& path) {
  static const Regex library(R"(\.(?:so(?:\.\d+)*|hsaco|co|cubin|ptx|fatbin|spv|jar|class)$)");
  return library.found_in(path) || is_code_or_configuration(path);
}

void add_folders_named_in(std::string_view text, const Cell& cell, std::set<std::string>& folders) {
  for (auto word : split(text, " \t\r\n;&|()<>'\"=:,")) {
    for (const char* home : {"~/", "$HOME/", "${HOME}/"}) {
      if (word.starts_with(home))
        word = path_join(effective_value(cell.env, "HOME").value_or(""), word.substr(std::strlen(home)));
    }
    if ((!word.starts_with('/') && !word.starts_with("..")) || !names_plain_file(word) || is_executable_file(word))
      continue;
    const auto folder = is_folder(word) ? word : parent_folder(word);
    // Not the likes of / and /usr.
    if (is_folder(folder) && split(real_path(folder), "/").size() > 1) folders.insert(real_path(folder));
  }
}

// The words of a command, followed by the scripts that it names.
std::string text_with_scripts(const Strings& argv, const Cell& cell) {
  auto whole = join(argv, " ");
  for (const auto& word : split(join(argv, " "), " ;&'\"")) {
    const auto script = cell.folder.empty() || word.starts_with('/') ? word : path_join(cell.folder, word);
    const auto text = is_regular_file(script) ? try_read_file(script, longest_script_read).value_or("") : "";
    if (!contains(text, '\0')) whole += "\n" + text;
  }
  return whole;
}

// Whether its command or scripts name the file, other than to redirect output to it.
bool seems_to_read(const Cell& cell, const std::string& path) {
  static const Regex redirection(R"(>[ \t]*+[^\s;&|]++)");
  const auto text = redirection.replace(text_with_scripts(cell.gpu_command(), cell), [](const auto&) { return " "; });
  return contains(split(text, " \t\r\n;&|()<>'\"=:,/"), base_name(path));
}

std::set<std::string> folders_of(const Cell& cell) {
  std::set<std::string> folders;
  // A commit of a bisection has a working directory to itself.
  if (cell.folder.empty()) folders.insert(real_path("."));
  for (const auto* argv : {&cell.setup, &cell.command, &cell.service})
    add_folders_named_in(text_with_scripts(*argv, cell), cell, folders);
  for (const auto& [name, value] : cell.env) add_folders_named_in(or_none(value), cell, folders);
  for (const char* name : {"PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD"})
    add_folders_named_in(effective_value(cell.env, name).value_or(""), cell, folders);
  for (const auto& python : pythons_of(cell)) {
    for (const auto& folder : package_folders(python, cell.env)) folders.insert(real_path(folder));
  }
  return folders;
}

void stamp_files_below(const std::string& top, std::map<std::string, FileStamp>& stamps) {
  std::size_t seen = 0;
  for (std::deque<std::string> folders{top}; !folders.empty() && seen < most_entries_seen; folders.pop_front()) {
    const auto names = list_folder(folders.front());
    if (contains(names, manifest_name) && is_run_directory(folders.front())) continue;
    for (const auto& name : first_of(names, most_entries_seen / 10)) {
      ++seen;
      auto path = path_join(folders.front(), name);
      if (const auto stamp = stamp_of(path)) {
        stamps.emplace(std::move(path), *stamp);
      } else if (name != ".git" && name != "__pycache__" && name != ".cache" && is_real_folder(path)) {
        folders.push_back(std::move(path));
      }
    }
  }
}

std::map<std::string, FileStamp> stamp_files(const std::set<std::string>& folders) {
  std::map<std::string, FileStamp> stamps;
  for (const auto& folder : folders) stamp_files_below(folder, stamps);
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

// Whether nothing but its setup can make one cell run differently from the other.
bool differ_only_in_setup(const Cell& one, const Cell& other) {
  const auto rest = [](const Cell& cell) {
    return std::tie(cell.command, cell.env, cell.prepare, cell.launcher, cell.service, cell.folder);
  };
  return one.setup != other.setup && rest(one) == rest(other);
}

}  // namespace

bool SetupWatch::is_worth_a_look() const {
  return built_.size() < setups_always_watched || seconds_looking_ < seconds_building_ / 4;
}

void SetupWatch::begin(const Cell& cell) {
  const double started = monotonic_seconds();
  before_.reset();
  if (!cell.setup.empty() && is_worth_a_look()) before_ = stamp_files(folders_ = folders_of(cell));
  if (before_) wait_for_the_next_tick(*before_);
  began_ = monotonic_seconds();
  seconds_looking_ += began_ - started;
}

std::optional<SetupWatch::Clash> SetupWatch::end(std::size_t place, const Cell& cell, bool has_succeeded) {
  const double ended = monotonic_seconds();
  seconds_building_ += ended - began_;
  if (!before_ && (!cell.setup.empty() || built_.size() >= setups_always_watched)) return std::nullopt;
  Built latest{place, &cell, false, !cell.folder.empty()};
  Strings changed;
  for (const auto& [path, stamp] : before_ ? stamp_files(folders_) : Stamps()) {
    const auto old = before_->find(path);
    if (old != before_->end() && old->second == stamp) continue;
    latest.wrote_a_file = true;
    if (!is_by_product(path)) changed.push_back(path);
  }
  for (const auto& [word, path] : programs_named(cell)) latest.has_own_program |= contains(changed, real_path(path));
  auto clash = find_overwrite(latest, changed);
  // One that failed may have spoilt another's files, but has no trials of its own.
  if (!has_succeeded) return clash;
  if (!clash) clash = find_unseen_difference(latest);
  for (const auto& path : changed) written_[path] = {place, or_none(stamp_of(path)).size, content_digest(path)};
  built_.push_back(latest);
  seconds_looking_ += monotonic_seconds() - ended;
  return clash;
}

std::optional<SetupWatch::Clash> SetupWatch::find_overwrite(const Built& latest, const Strings& changed) const {
  if (built_.empty()) return std::nullopt;
  for (const auto& path : changed) {
    const auto earlier = written_.find(path);
    if (earlier == written_.end()) {
      // The earlier cells took it as they found it.
      if (before_->contains(path) && is_loaded_as_code(path))
        return Clash{built_.back().place, latest.place, path, built_.back().has_own_program};
      continue;
    }
    const auto& [cell, size, digest] = earlier->second;
    const auto& victim = *std::ranges::find(built_, cell, &Built::place);
    if (content_digest(path) == digest) continue;
    const bool was_added_to = size > 0 && size < or_none(stamp_of(path)).size && size <= longest_log_compared &&
                              sha256(try_read_file(path, static_cast<std::size_t>(size)).value_or("")) == digest;
    if (is_loaded_as_code(path) || (!was_added_to && !victim.has_own_program) || seems_to_read(*victim.cell, path))
      return Clash{cell, latest.place, path, victim.has_own_program};
  }
  return std::nullopt;
}

// Such setups act on something out of sight, as one that sets the GPU's clock does.
std::optional<SetupWatch::Clash> SetupWatch::find_unseen_difference(const Built& latest) const {
  const auto twin =
      std::ranges::find_if(built_, [&](const Built& each) { return differ_only_in_setup(*each.cell, *latest.cell); });
  if (twin == built_.end() || latest.wrote_a_file) return std::nullopt;
  const bool has_built_something =
      std::ranges::any_of(written_, [&](const auto& file) { return file.second.cell == twin->place; });
  if (!has_built_something) return Clash{twin->place, latest.place};
  fail(
      "cells {} and {} run the same command, and the setup of the second wrote no file, so both would measure what "
      "the first one built. Make the setup build every time, as `make -B` does, or move it to 'prepare'.",
      twin->cell->name, latest.cell->name);
}

}  // namespace aorta
