#include "core/sweep/provenance/code_watch.hpp"

#include <algorithm>
#include <set>

#include "core/model/secrets.hpp"
#include "core/sweep/provenance/checkouts.hpp"
#include "core/sweep/provenance/interpreters.hpp"
#include "core/trial/inputs.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/process.hpp"
#include "support/regex.hpp"

namespace aorta {

namespace {

// The shell's, the desktop's and the schedulers' own files differ from job to job.
bool may_name_an_input(std::string_view name, std::string_view value) {
  static const Regex not_an_input(
      "^(?:_|SHELL|EDITOR|VISUAL|PAGER|BROWSER|HISTFILE|MAIL|XAUTHORITY|TMUX)$|CERT|CA_BUNDLE|"
      "^(?:AORTA|SLURM|PBS|LSB|SSH|KRB5|GITHUB|CI|VSCODE|GIT|LMOD|MODULES)");
  return !not_an_input.found_in(name) && !is_secret(name, value) && names_plain_file(value) &&
         is_regular_file(std::string(value));
}

Digests read_variable_files() {
  Digests digests;
  for (const auto& [name, value] : inherited_variables()) {
    if (may_name_an_input(name, value)) digests.push_back({name, content_digest(value).substr(0, 16)});
  }
  return digests;
}

std::set<std::string> work_trees_of(const std::vector<Cell>& cells) {
  std::set<std::string> paths;
  for (const auto& cell : cells) {
    for (const auto& [word, path] : programs_named(cell)) {
      if (word == path) paths.insert(path);
    }
    for (const auto& folder : split(effective_value(cell.env, "PYTHONPATH").value_or(""), ":")) paths.insert(folder);
  }
  std::set<std::string> tops;
  for (const auto& path : paths) {
    if (const auto top = path_exists(path) ? work_tree_of(path) : std::nullopt) tops.insert(*top);
  }
  return tops;
}

std::string short_commit(const Checkout& checkout) { return checkout.commit.substr(0, 10); }

}  // namespace

CodeWatch::CodeWatch(const SweepPlan& plan, std::optional<CodeState> earlier)
    : plan_(plan), earlier_(std::move(earlier)), now_(read_state()) {
  now_.outputs = or_none(earlier_).outputs;
}

CodeState CodeWatch::read_state() const {
  CodeState state{.interpreter = describe_interpreters(plan_.cells), .variable_files = read_variable_files()};
  const auto here = work_tree_of(".");
  Strings tops;
  if (here && plan_.cells.front().folder.empty()) tops.push_back(*here);
  for (const auto& top : work_trees_of(plan_.cells)) append_unique(tops, top);
  for (const auto& top : tops) {
    auto checkout = read_checkout(top);
    if (!checkout) continue;
    for (auto* digests : {&checkout->modified, &checkout->untracked})
      std::erase_if(*digests, [&](const auto& file) { return is_own_file(path_join(top, file.name)); });
    state.checkouts.push_back(std::move(*checkout));
  }
  return state;
}

// What a recipe changes is judged key by key.
bool CodeWatch::is_own_file(const std::string& path) const {
  auto own = plan_.sidecars;
  own.insert(own.end(), {or_none(plan_.recipe_source.path), "/proc/self/fd/1", "/proc/self/fd/2"});
  const auto stamp = stamp_of(path);
  return stamp && std::ranges::any_of(
                      own, [&](const std::string& file) { return or_none(stamp_of(file)).inode == stamp->inode; });
}

Strings CodeWatch::describe_changes(const CodeState& before,
                                    const std::function<bool(const std::string&, bool)>& counts) const {
  Strings changes;
  for (const auto& old : before.checkouts) {
    const auto now = std::ranges::find(now_.checkouts, old.folder, &Checkout::folder);
    if (now == now_.checkouts.end()) continue;
    const auto files = changes_since(old);
    Strings names;
    for (const auto& file : or_none(files)) {
      const auto path = path_join(old.folder, file.name);
      if (!is_own_file(path) && counts(path, file.is_tracked)) names.push_back(file.name);
    }
    if (names.empty() && (files || old.commit == now->commit)) continue;
    const auto listed = abbreviate(join(names, ", "), 200);
    changes.push_back(old.commit == now->commit
                          ? text_of("uncommitted changes in the git checkout touch {}", listed)
                          : text_of("the git commit was {} and is now {}{}", short_commit(old), short_commit(*now),
                                    names.empty() ? "" : ", which changes " + listed));
  }
  for (const auto& [name, digest] : now_.variable_files) {
    const auto* old = find_named(before.variable_files, name);
    const auto path = absolute_path(environment_value(name.c_str()).value_or(""));
    if (old != nullptr && *old != digest && !is_own_file(path) && counts(path, false))
      changes.push_back(text_of("the file that ${} names has other contents", name));
  }
  return changes;
}

std::optional<std::string> CodeWatch::change_since_earlier() const {
  if (!earlier_) return std::nullopt;
  // A sitting that was killed never saw which files its trials wrote.
  auto changes = describe_changes(*earlier_, [&](const std::string& path, bool /*is_tracked*/) {
    return is_code_or_configuration(path) || (earlier_->is_after_trials && !contains(earlier_->outputs, path));
  });
  for (const auto& [name, value] : now_.interpreter) {
    const auto* old = find_named(earlier_->interpreter, name);
    if (old != nullptr && *old != value)
      changes.push_back(text_of("{} was {} and is now {}", name, abbreviate(*old, 100), abbreviate(value, 100)));
  }
  return changes.empty() ? std::nullopt : std::optional(join(changes, "; "));
}

std::optional<std::string> CodeWatch::finish() {
  const auto before = std::exchange(now_, read_state());
  now_.is_after_trials = true;
  auto outputs = before.outputs;
  // These are there to change things, and may well patch a source or check a revision out.
  const bool has_hooks =
      std::ranges::any_of(plan_.cells, [](const Cell& cell) { return !cell.setup.empty() || !cell.prepare.empty(); });
  const auto edits = describe_changes(before, [&](const std::string& path, bool is_tracked) {
    if (!is_code_or_configuration(path)) append_unique(outputs, path);
    return is_code_or_configuration(path) && is_tracked && !has_hooks;
  });
  now_.outputs = std::move(outputs);
  return edits.empty() ? std::nullopt : std::optional(join(edits, "; "));
}

Strings CodeWatch::what_is_checked() const {
  Strings checked;
  if (!earlier_) return checked;
  for (const auto& checkout : now_.checkouts) {
    if (std::ranges::count(earlier_->checkouts, checkout.folder, &Checkout::folder) > 0)
      checked.push_back("the git checkout " + checkout.folder);
  }
  if (find_named(now_.interpreter, "PYTHONPATH") != nullptr) checked.emplace_back("Python's environment");
  return checked;
}

}  // namespace aorta
